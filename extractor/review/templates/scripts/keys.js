// What each key and button does, and the guards that keep one gesture from acting twice.

const ANYWHERE = {
  n: skip,
  p: goBack,
  u: undo,
  g: () => searchBox.focus(),
  1: () => call("next"),
  2: () => call("suspected"),
  3: () => call("overdue"),
  "?": () => ask("keys", "", () => true),
};
const MOVING = { j: () => moveLine(1), k: () => moveLine(-1) };
const READING = {
  l: () => selectEntity(1),
  h: () => selectEntity(-1),
  "Shift ArrowRight": () => nudge(0, 1),
  "Shift ArrowLeft": () => nudge(0, -1),
  ".": () => nudge(1, 0),
  ",": () => nudge(-1, 0),
};
const EDITING = {
  a: unlessBounced(() => call("accept")),
  x: unlessBounced(removeRow),
  e: () => withRow(editRow),
  i: () => withSelection(addRow),
  s: () => setEvidence(false),
  S: () => setEvidence(true),
  t: () => withSelection(tagWords),
};
const followIf = (selector) => () => one(selector) && follow(one(selector));
const ON_LIST = { e: followIf(".current[data-call]"), x: closeWithReason, h: followIf("#previous-page"), l: followIf("#next-page") };
const ON_SCREEN = {
  report: { ...READING, "/": askForWords, o: followIf("#patient") },
  patient: { ...ON_LIST, c: unlessBounced(() => decideCase("confirm")), r: unlessBounced(() => decideCase("rule_out")) },
  suspected: ON_LIST,
  overdue: ON_LIST,
  search: { e: ON_LIST.e },
};
const SAME_AS = {
  ArrowDown: "j", ArrowUp: "k", ArrowRight: "l", ArrowLeft: "h", Enter: "e", Delete: "x",
  "。": ".", "、": "/", // as a Chinese input method types them
};
const PUNCTUATION = { Period: ".>", Comma: ",<", Slash: "/?" }; // without and with Shift
const BOUNCE_MS = 400;
const IME_KEY_CODE = 229;

// These steps bring up another report or row, which nobody has read by the second tap.
function unlessBounced(step) {
  let last = -Infinity;
  return () => {
    if (performance.now() - last < BOUNCE_MS) return;
    last = performance.now();
    step();
  };
}

const mayRepeat = (key) => key in MOVING || key in READING;

function actionOf(key) {
  if (isBusy()) return key === "Escape" ? cancelCall : undefined;
  return { ...ANYWHERE, ...MOVING, ...ON_SCREEN[document.body.dataset.screen], ...(shown?.editable && EDITING) }[key];
}

function keyOf({ key, code, shiftKey }) {
  if (key === "Process") { // an input method has kept the letter to itself
    const letter = code.match(/^(?:Key|Digit)(.)$/)?.[1];
    key = (letter ? letter.toLowerCase() + letter : PUNCTUATION[code])?.[Number(shiftKey)] ?? code;
  }
  return shiftKey && key.startsWith("Arrow") ? `Shift ${key}` : (SAME_AS[key] ?? key.normalize("NFKC"));
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (one("dialog[open]") || event.target === searchBox) {
    if (event.key === "Escape") searchBox.blur();
    if (event.key !== "Enter") return;
    // An Enter that is held down, or that ends a composition, answers nothing.
    const isMeant = !event.repeat && event.keyCode !== IME_KEY_CODE;
    if (!isMeant || event.target.matches("select")) event.preventDefault();
    if (isMeant && event.target.matches("select")) event.target.form.requestSubmit();
    return;
  }
  if (event.key === "Enter" && event.target.matches("button")) return; // reached with Tab
  const key = keyOf(event);
  const action = actionOf(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || mayRepeat(key)) action();
});

// A click leaves the focus and the selection where they are, so that Space does not press the button again.
document.addEventListener("mousedown", (event) => event.target.closest("button:not(dialog *)") && event.preventDefault());

document.addEventListener("click", (event) => {
  const pressed = event.target.closest("button, [data-call]");
  if (!pressed) return;
  const { key } = pressed.dataset;
  if (event.detail > 1 && !mayRepeat(key)) { // the second click of a double click
    event.preventDefault();
    event.stopPropagation();
  } else if (key && !isBusy()) {
    pressed.closest(".line")?.focus();
    actionOf(key)?.();
  } else if (pressed.dataset.call && !isBusy()) follow(pressed);
}, true);

restore();
