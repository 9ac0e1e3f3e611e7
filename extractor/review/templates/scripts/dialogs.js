// Asking in a dialog.

// `submit` returns whether the dialog is done; if not, it stays open with what was typed.
function ask(id, quote, submit, after = () => {}) {
  const dialog = one(`#${id}`);
  let isSaving = false;
  all(".error", dialog).forEach((each) => each.replaceChildren());
  all("q", dialog).forEach((each) => (each.textContent = quote));
  dialog.onclose = () => isSaving && cancelCall();
  one("form", dialog).onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy()) return;
    isSaving = true;
    const isDone = await submit(event.target.elements);
    isSaving = false;
    if (!isDone) return;
    dialog.close();
    after();
  };
  dialog.showModal();
  if (document.activeElement.type === "text") document.activeElement.select();
}

function confirmFirst(question, verb, quote, action) {
  one("#confirm h2").textContent = question;
  one("#confirm [data-verb]").textContent = verb;
  ask("confirm", quote, () => true, action);
}

document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog").close());
