// The review page. The server renders each report; this keeps the selection, fills the forms and reads the keys.
// Offsets count code points, as the registry does, while the DOM counts UTF-16 units.

const token = new URLSearchParams(location.search).get("token");
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

let shown = null; // what the server said of the open report
let characters = [];
let selection = null; // [start, end)
let skipped = [];
const visited = [];

// The server

function say(message, isError = false) {
  const place = (isError && one("dialog[open] .error")) || one("#status");
  place.textContent = message;
  if (place.id === "status") place.classList.toggle("error", isError);
}

async function call(action, values = {}) {
  const { report_id, text_hash, version, corrections } = shown ?? {};
  const body = JSON.stringify({ action, report_id, text_hash, version, corrections, skipped, ...values });
  document.body.ariaBusy = "true";
  const slow = setTimeout(() => say("Waiting for the registry…"), 700);
  const answer = await fetch("call", { method: "POST", headers: { "X-Token": token }, body })
    .then((response) => response.json())
    .catch(() => ({ error: "ctreg review does not answer, so this may not be saved. Is it still running?" }));
  clearTimeout(slow);
  say("");
  if ("html" in answer) display(answer);
  if (answer.error) say(answer.error, true);
  document.body.ariaBusy = "false";
  return !answer.error;
}

function display(answer) {
  const isSame = shown && shown.report_id === answer.case?.report_id && shown.text_hash === answer.case.text_hash;
  const rowAt = rows().indexOf(one(".current"));
  const scrolled = all(".text, .facts").map((pane) => pane.scrollTop);
  if (!isSame) one("dialog[open]")?.close();
  if (shown && shown.report_id !== answer.case?.report_id) visited.push(shown.report_id);
  shown = answer.case;
  one("#queue").innerHTML = answer.queue;
  one("#case").innerHTML = answer.html;
  characters = [...(one(".text")?.textContent ?? "")];
  if (!one("dialog[open]")) selection = null;
  const row = rows()[isSame ? Math.max(0, Math.min(rowAt, rows().length - 1)) : 0];
  if (row) showEvidence(row);
  all(".text, .facts").forEach((pane, at) => (pane.scrollTop = isSame ? scrolled[at] : 0));
}

// The selection

const wordsAt = ([start, end]) => characters.slice(start, end).join("");
const isSpace = (at) => /\s/.test(characters[at]);

function domPoint(offset) {
  const piece = all(".text span").find((each) => offset <= Number(each.dataset.end));
  return [piece.firstChild, wordsAt([Number(piece.dataset.start), offset]).length];
}

// Also after a form or a click has taken the browser's own selection away.
function paintSelection() {
  if (selection && !one("dialog[open]")) getSelection().setBaseAndExtent(...selection.flatMap(domPoint));
}

function select(start, end) {
  if (!(start >= 0 && start < end && end <= characters.length)) return;
  selection = [start, end];
  paintSelection();
  domPoint(end)[0].parentElement.scrollIntoView({ block: "nearest" });
  const tag = selectedTag();
  say(`Selected “${wordsAt(selection).slice(0, 80)}”${tag ? `: ${one(`#tag option[value="${tag}"]`).text}` : ""}`);
}

function selectedTag() {
  return shown.entities.find(([start, end]) => start === selection[0] && end === selection[1])?.[2];
}

function trimmed([start, end]) {
  while (start < end && isSpace(start)) start++;
  while (start < end && isSpace(end - 1)) end--;
  return [start, end];
}

function offsetOf(node, at) {
  const before = new Range();
  before.selectNodeContents(one(".text"));
  if (before.comparePoint(node, at) > 0) return characters.length;
  before.setEnd(node, at);
  return [...before.toString()].length;
}

// A drag selects its words, and a click the entity under it.
function selectByMouse() {
  if (!getSelection().rangeCount) return;
  const range = getSelection().getRangeAt(0);
  const [start, end] = [offsetOf(range.startContainer, range.startOffset), offsetOf(range.endContainer, range.endOffset)];
  const span = start < end ? trimmed([start, end]) : shown.entities.findLast((each) => each[0] <= start && start < each[1]);
  selection = null;
  say("");
  if (span) select(span[0], span[1]);
}

function selectEntity(step) {
  const evidence = JSON.parse(one(".current")?.dataset.evidence ?? "[]");
  const [from, to] = selection ?? [evidence[0]?.[0] ?? 0, 0];
  const order = ([start, end]) => start - from || end - to;
  const entity = step > 0 ? shown.entities.find((each) => order(each) > 0) : shown.entities.findLast((each) => order(each) < 0);
  if (entity) select(entity[0], entity[1]);
}

function nudge(startBy, endBy) {
  if (selection) select(selection[0] + startBy, selection[1] + endBy);
}

// In any case, width and accents, also where an accent is a character of its own.
function find(words) {
  const fold = (character) => [...character.normalize("NFKD").toLowerCase().replace(/\s/, " ")][0];
  const isLetter = (character) => !/\p{Mn}/u.test(character);
  const offsets = [...characters.keys()].filter((at) => isLetter(characters[at]));
  const [text, wanted] = [offsets.map((at) => fold(characters[at])), [...words].filter(isLetter).map(fold)];
  const places = [...text.keys()]
    .filter((at) => wanted.length && wanted.every((character, step) => text[at + step] === character))
    .map((at) => [offsets[at], offsets[at + wanted.length] ?? characters.length]);
  return places.find(([start]) => start > (selection?.[0] ?? -1)) ?? places[0];
}

function withSelection(action) {
  const span = selection && trimmed(selection);
  if (span && span[0] < span[1]) action(span);
  else say("First select words of the report: with the mouse, the arrow keys, or / to find them.", true);
}

// Rows

const rows = () => all(".line[data-part]");

function moveRow(step) {
  const lines = all(".line");
  lines[lines.indexOf(one(".current")) + step]?.focus();
}

function withRow(action) {
  const row = one(".current[data-part]");
  if (row) action(row.dataset.part, JSON.parse(row.dataset.values));
  else say("The stage and the categories follow the rows. Choose a row with j and k.", true);
}

async function saveRow(part, seen, changes, done) {
  const saved = await call("row", { part, seen, changes });
  if (saved) say(`${done} u undoes it.`);
  return saved;
}

function setEvidence(keep) {
  withRow((part, seen) => withSelection((span) => {
    if (!seen.evidence) return say("That row has no evidence.", true);
    saveRow(part, seen, { evidence: [...(keep ? seen.evidence : []), span] }, "Evidence saved.");
  }));
}

// Forms

// `submit` returns whether the dialog is done; if not, it stays open with what was typed.
function ask(id, quote, submit, after = () => {}) {
  const dialog = one(`#${id}`);
  all(".error", dialog).forEach((each) => each.replaceChildren());
  all("q", dialog).forEach((each) => (each.textContent = quote));
  one("form", dialog).onsubmit = async (event) => {
    event.preventDefault();
    if (document.body.ariaBusy === "true" || !(await submit(event.target.elements))) return;
    dialog.close();
    after();
  };
  dialog.showModal();
  if (document.activeElement.type === "text") document.activeElement.select();
}

function fill(control, value) {
  const { kind } = control.dataset;
  if (kind === "choices") control.checked = value.includes(control.value);
  else if (kind === "flag") control.checked = value;
  else {
    const written = kind === "codes" ? value.join(", ") : String(value ?? "");
    if (control.options && ![...control.options].some((each) => each.value === written)) control.add(new Option(written));
    control.value = written;
  }
}

function valuesOf(form) {
  const values = {};
  for (const { name, value, checked, dataset: { kind } } of all("[data-kind]", form)) {
    const written = value.normalize("NFKC").trim();
    if (kind === "choices") values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
    else if (kind === "flag") values[name] = checked;
    else if (kind === "codes") values[name] = written.split(/[,;、\s]+/).filter(Boolean);
    else if (!written) values[name] = null;
    else if (kind === "answer") values[name] = JSON.parse(written);
    else values[name] = kind === "number" ? written.replace(/,(?=\d{1,2}$)/, ".") : written;
  }
  return values;
}

function editRow(part, seen, span) {
  const form = one(`#edit-${part} form`);
  form.reset();
  one("[data-verb]", form).textContent = seen ? "Edit" : "Add";
  if (seen) all("[data-kind]", form).forEach((control) => fill(control, seen[control.name]));
  const first = valuesOf(form);
  const quote = (seen ? (seen.evidence ?? []) : [span]).map(wordsAt).join(" … ");
  let added = null;
  ask(`edit-${part}`, quote, async () => {
    const values = valuesOf(form);
    if (!seen) {
      const saved = await saveRow(part, null, { ...values, evidence: [span] }, "Added.");
      added = all(`.line[data-part="${part}"]`).at(-1);
      return saved;
    }
    // Only what was changed, so that another registrar's change to another field stands.
    const changed = Object.entries(values).filter(([name, value]) => String(value) !== String(first[name]));
    if (!changed.length || (await saveRow(part, seen, Object.fromEntries(changed), "Saved."))) return true;
    const now = one(`.current[data-part="${part}"]`);
    const theirs = now && JSON.parse(now.dataset.values);
    if (theirs && String(theirs.evidence) === String(seen.evidence) && JSON.stringify(theirs) !== JSON.stringify(seen)) {
      seen = theirs;
      say(`Someone has changed this row to: ${now.innerText}. Save again to put your values over theirs.`, true);
    }
    return false;
  }, () => {
    selection = null;
    added?.focus();
  });
}

function addRow(span) {
  const { part } = one("#add form").elements;
  part.selectedIndex = 0;
  ask("add", wordsAt(span), () => true, () => editRow(part.value, null, span));
}

function tagWords(span) {
  const { tag, code } = one("#tag form").elements;
  tag.value = shown.entities.find(([start, end]) => start < span[1] && span[0] < end)?.[2] ?? "";
  tag.value = selectedTag() ?? tag.value;
  tag.onchange = () => {
    const codes = shown.codes[tag.value] ?? [];
    code.replaceChildren(new Option("–", ""), ...codes.map((each) => new Option(each.replaceAll("_", " "), each)));
    code.disabled = !codes.length;
  };
  tag.onchange();
  ask("tag", wordsAt(span), () => call("tag", { span, tag: tag.value || null, code: code.value || null }), () => {
    selection = null;
    say("Tagged. u undoes it.");
  });
}

// Keys

async function accept() {
  const { report_id } = shown;
  if (await call("accept")) say(`Accepted ${report_id}. p goes back to it.`);
}

function skip() {
  skipped = shown ? [...skipped, shown.report_id] : [];
  call("next");
}

async function goBack() {
  const report_id = visited.pop();
  if (report_id === undefined) return say("This is the first report that you opened.");
  const before = visited.length;
  skipped = skipped.filter((each) => each !== report_id);
  await call("open", { report_id });
  visited.length = before;
}

async function undo() {
  if (!shown.review_id) return say("This report has no step to undo. p goes back to the one before.", true);
  const undone = one(".history li:not(:has(.earlier))").innerText;
  if (await call("undo", { review_id: shown.review_id })) say(`Undone: ${undone}`);
}

function askForWords() {
  let found = null;
  ask("find", "", ({ words }) => {
    if (!(found = find(words.value.trim()))) say("The report does not have those words.", true);
    return found;
  }, () => select(...found));
}

const ANYWHERE = {
  n: skip,
  p: goBack,
  g: () => ask("go", "", ({ report }) => call("open", { report_id: report.value.trim() })),
  "?": () => ask("keys", "", () => true),
};
const READING = {
  j: () => moveRow(1),
  k: () => moveRow(-1),
  l: () => selectEntity(1),
  h: () => selectEntity(-1),
  "Shift ArrowRight": () => nudge(0, 1),
  "Shift ArrowLeft": () => nudge(0, -1),
  ".": () => nudge(1, 0),
  ",": () => nudge(-1, 0),
  "/": askForWords,
};
const EDITING = {
  a: accept,
  e: () => withRow(editRow),
  i: () => withSelection(addRow),
  x: () => withRow((part, seen) => saveRow(part, seen, null, "Removed.")),
  s: () => setEvidence(false),
  S: () => setEvidence(true),
  t: () => withSelection(tagWords),
  u: undo,
};
const SAME_AS = { ArrowDown: "j", ArrowUp: "k", ArrowRight: "l", ArrowLeft: "h", Enter: "e", Delete: "x" };

function actionOf(key) {
  if (document.body.ariaBusy === "true") return undefined;
  return ANYWHERE[key] ?? (shown ? READING[key] : undefined) ?? (shown?.editable ? EDITING[key] : undefined);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (one("dialog[open]")) {
    if (event.key === "Enter" && event.target.matches("select")) {
      event.preventDefault();
      event.target.form.requestSubmit();
    }
    return;
  }
  const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift ${event.key}` : (SAME_AS[event.key] ?? event.key);
  const action = actionOf(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key in READING) action(); // a key held down must not accept report after report
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (target.closest(".line")) paintSelection();
  else if (button?.matches("[data-close]")) button.closest("dialog").close();
  else if (button?.dataset.key) actionOf(button.dataset.key)?.();
  else if (button?.dataset.report && actionOf("g")) call("open", { report_id: JSON.parse(button.dataset.report) });
});
document.addEventListener("close", paintSelection, true);
document.addEventListener("dblclick", ({ target }) => target.closest(".line") && actionOf("e")?.());
document.addEventListener("mousedown", ({ target }) => {
  if (target.closest(".text")) document.addEventListener("mouseup", () => setTimeout(selectByMouse), { once: true });
});
document.addEventListener("change", ({ target }) => {
  const { side } = target.form.elements;
  if (target.name === "lobe" && target.value) side.value = target.value.startsWith("R") ? "right" : "left";
});

const wanted = one("main").dataset.report;
call(wanted ? "open" : "next", wanted ? { report_id: JSON.parse(wanted) } : {});
