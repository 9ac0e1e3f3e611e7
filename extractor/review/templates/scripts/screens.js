// Draws what the server renders, and keeps the way back. The browser's history holds the ids, so that no URL does.

let shown = null; // what the server said of the open report
let drawn = ""; // the HTML of the screen
let undoable = null; // the step that brought this screen, or else the last one that it shows
let skipped = [];

function display(answer, isRestored) {
  const place = JSON.stringify(answer.place);
  const isSame = place === one("main").dataset.place && shown?.text_hash === answer.report?.text_hash;
  const lineAt = choosable().indexOf(one(".current"));
  const scrolled = all(".scrolls").map((pane) => pane.scrollTop);
  if (!isSame) one("dialog[open]")?.close();
  remember(answer.place, isRestored);
  [shown, drawn, undoable] = [answer.report, answer.html, answer.undo];
  document.body.dataset.screen = answer.screen;
  one("main").dataset.place = place;
  one("main").innerHTML = answer.html;
  one("#queue").innerHTML = answer.queue;
  characters = [...(one(".text")?.textContent ?? "")];
  if (!one("dialog[open]")) selection = null;
  const lines = choosable();
  const line = lines[isSame ? Math.max(0, Math.min(lineAt, lines.length - 1)) : 0];
  if (line) choose(line);
  all("nav [data-screens]").forEach((tab) => (tab.ariaCurrent = tab.dataset.screens.split(" ").includes(answer.screen)));
  all(".scrolls").forEach((pane, at) => (pane.scrollTop = isSame ? scrolled[at] : 0));
  showMoreEvidence();
}

// On a report, the checks and the stage's reasons can be read but not acted on.
const choosable = () => all(".line:not(.verdict *, .notices *)");

function moveLine(step) {
  const lines = all(".line");
  const at = lines.indexOf(one(".current"));
  (lines[at + step] ?? lines[at])?.focus();
}

function remember(place, isRestored) {
  const { state } = history;
  if (!state || isRestored) history.replaceState({ place, depth: state?.depth ?? 0 }, "");
  else if (JSON.stringify(place) !== JSON.stringify(state.place)) history.pushState({ place, depth: state.depth + 1 }, "");
}

// Shows the history's present entry: after a reload, a step back or forward, or a cancelled call.
function restore() {
  const { action, ...values } = history.state?.place ?? JSON.parse(one("main").dataset.first);
  skipped = skipped.filter((each) => each !== values.report_id);
  return call(action, values, true);
}

// Makes the call that a button or a line holds.
function follow(element) {
  const { action, ...values } = JSON.parse(element.dataset.call);
  call(action, values);
}

function goBack() {
  if (!history.state?.depth) return say("This is the first thing that you opened.");
  document.body.ariaBusy = "true";
  history.back();
}

function skip() {
  skipped = shown ? [...skipped, shown.report_id] : [];
  call("next");
}

addEventListener("popstate", restore);
