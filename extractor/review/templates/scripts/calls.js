// Calls to the server, and the line that says how they went.

const token = new URLSearchParams(location.search).get("token");
const SLOW_MS = 700;
let waiting = null; // aborts the call under way

const isBusy = () => document.body.ariaBusy === "true";

function say(message, isError = false) {
  const place = (isError && one("dialog[open] .error")) || one("#status");
  place.textContent = message;
  if (place.id === "status") place.classList.toggle("error", isError);
}

// Returns the answer, or null if the call failed or another took its place. The server saves nothing for an aborted call.
async function call(action, values = {}, isRestored = false) {
  waiting?.abort();
  const { signal } = (waiting = new AbortController());
  const { report_id, text_hash, version, corrections } = shown ?? {};
  const body = JSON.stringify({ action, report_id, text_hash, version, corrections, skipped, ...values });
  document.body.ariaBusy = "true";
  const slow = setTimeout(() => say("Waiting for the registry…"), SLOW_MS);
  const answer = await fetch("call", { method: "POST", headers: { "X-Token": token }, body, signal })
    .then((response) => response.json())
    .catch(() => ({ error: "ctreg review does not answer, so this may not be saved. Is it still running?" }));
  clearTimeout(slow);
  if (signal.aborted) return null;
  say(answer.note ?? "");
  if (answer.screen) display(answer, isRestored);
  if (answer.error) say(answer.error, true);
  document.body.ariaBusy = "false";
  return answer.error ? null : answer;
}

async function cancelCall() {
  const before = drawn;
  if (await restore()) say(drawn === before ? "Cancelled. Nothing was saved." : "Cancelled, but the registry has changed. Look at it again.");
}
