// A registrar's steps on the open report.

const rows = () => all(".line[data-part]");
const valuesIn = (row) => JSON.parse(row.dataset.values);
const quoteOf = (row) => evidenceOf(row).map(wordsAt).join(" … ");
const saveRow = (part, seen, changes) => call("row", { part, seen, changes });

function withRow(action) {
  const row = one(".current[data-part]");
  if (row) action(row);
  else say("That line cannot be changed. Click a row of facts, or choose one with j and k.", true);
}

function setEvidence(keep) {
  withRow((row) => withSelection((span) => {
    const seen = valuesIn(row);
    if (!seen.evidence) return say("That row has no evidence.", true);
    saveRow(row.dataset.part, seen, { evidence: [...(keep ? seen.evidence : []), span] });
  }));
}

function removeRow() {
  const remove = (row) => saveRow(row.dataset.part, valuesIn(row), null);
  if (!(selection && pointsAtWords)) return withRow(remove);
  const holding = rows().filter((row) => evidenceOf(row).some(([start, end]) => start < selection[1] && selection[0] < end));
  const row = holding.find((each) => each.matches(".current")) ?? holding[0];
  if (!row) return say("No row rests on the selected words. Click the row to remove, or press t to take the words' tag away.", true);
  choose(row);
  confirmFirst(`Remove the ${row.dataset.name}?`, "Remove", quoteOf(row), () => remove(row));
}

function openForm(part, verb, values) {
  const form = one(`#edit-${part} form`);
  one("[data-verb]", form).textContent = verb;
  fillForm(form, values);
  return form;
}

function editRow(row) {
  const { part } = row.dataset;
  let seen = valuesIn(row);
  const form = openForm(part, "Edit", seen);
  const first = valuesOf(form);
  ask(`edit-${part}`, quoteOf(row), async () => {
    // Only what was changed, so that another registrar's change to another field stands.
    const changed = Object.entries(valuesOf(form)).filter(([name, value]) => String(value) !== String(first[name]));
    if (!changed.length || (await saveRow(part, seen, Object.fromEntries(changed)))) return true;
    const now = one(`.current[data-part="${part}"]`);
    const theirs = now && valuesIn(now);
    if (theirs && String(theirs.evidence) === String(seen.evidence) && JSON.stringify(theirs) !== JSON.stringify(seen)) {
      seen = theirs;
      say(`Someone has changed this row to: ${now.innerText}. Save again to put your values over theirs.`, true);
    }
    return false;
  }, () => (selection = null));
}

function addRow(span) {
  const { part } = one("#add form").elements;
  let answer = null;
  part.selectedIndex = 0;
  ask("add", wordsAt(span), async () => (answer = await call("suggest", { part: part.value, span })), () => {
    const form = openForm(part.value, "Add", answer.values);
    ask(`edit-${part.value}`, wordsAt(span), () => saveRow(part.value, null, { ...valuesOf(form), evidence: [span] }), () => {
      selection = null;
      all(`.line[data-part="${part.value}"]`).at(-1).focus();
    });
  });
}

function tagWords(span) {
  const { tag, code } = one("#tag form").elements;
  tag.value = selectedTag() ?? shown.entities.find(([start, end]) => start < span[1] && span[0] < end)?.[2] ?? "";
  tag.onchange = () => {
    const codes = shown.codes[tag.value] ?? [];
    code.replaceChildren(new Option("–", ""), ...codes.map((each) => new Option(each.replaceAll("_", " "), each)));
    code.disabled = !codes.length;
  };
  tag.onchange();
  const save = () => call("tag", { span, tag: tag.value || null, code: code.value || null });
  ask("tag", wordsAt(span), save, () => (selection = null));
}

function undo() {
  if (!undoable) return say("There is nothing to undo here. p goes back.", true);
  const { call: { action, ...values }, is_own, made_by, quote } = undoable;
  const takeBack = () => (action === "undo" ? call : callHere)(action, values);
  if (is_own) takeBack();
  else confirmFirst(`Undo a step that ${made_by} took?`, "Undo", quote, takeBack);
}

document.addEventListener("dblclick", ({ target }) => target.closest(".line[data-part]") && actionOf("e")?.());
