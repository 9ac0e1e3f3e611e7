// The selected words of the report. Offsets count code points, as the registry does, while the DOM counts UTF-16 units.

let characters = [];
let selection = null; // [start, end)
let pointsAtWords = false; // words were selected since a row was last chosen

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
  pointsAtWords = true;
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
  const evidence = evidenceOf(one(".current"));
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

function askForWords() {
  let found = null;
  ask("find", "", ({ words }) => {
    if (!(found = find(words.value.trim()))) say("The report does not have those words.", true);
    return found;
  }, () => select(...found));
}

document.addEventListener("close", paintSelection, true);
document.addEventListener("click", ({ target }) => target.closest(".line") && paintSelection());
document.addEventListener("focusin", ({ target }) => target.matches(".line") && (pointsAtWords = false));
document.addEventListener("mousedown", ({ target }) => {
  if (target.closest(".text")) document.addEventListener("mouseup", () => setTimeout(selectByMouse), { once: true });
});
