// The search, and decisions on the patient page and in the worklists.

const searchBox = one("#search input");

// The answer shows the same screen again.
function callHere(action, values) {
  const { action: screen, ...place } = history.state.place;
  return call(action, { ...place, screen, ...values });
}

function decideCase(action) {
  const cases = all('[data-kind="case"]');
  const line = cases.length === 1 ? cases[0] : one('.current[data-kind="case"]');
  if (!line) return say(cases.length ? "Click a case, or choose one with j and k." : "This patient has no case.", true);
  const seen = JSON.parse(line.dataset.seen);
  if (seen.status === (action === "confirm" ? "confirmed" : "ruled_out")) say("The case has that status already.");
  else callHere(action, { seen });
}

function closeWithReason() {
  const line = one(".current[data-seen]");
  if (!line) return say("Choose a case or an open follow-up, with j and k.", true);
  const { kind, name, seen } = line.dataset;
  one(`#close-${kind} form`).reset();
  ask(`close-${kind}`, name, ({ decision, reason, on }) =>
    callHere(decision.value, { seen: JSON.parse(seen), reason: reason.value, on: on.value || null }));
}

one("#search").onsubmit = (event) => {
  event.preventDefault();
  const words = searchBox.value.trim();
  if (!words || isBusy()) return;
  event.target.reset();
  searchBox.blur();
  call("search", { words });
};
