// A row's values in its form, and out again.

function fillForm(form, values) {
  form.reset();
  all("[data-kind]", form).filter(({ name }) => name in values).forEach((control) => fill(control, values[control.name]));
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
    else values[name] = kind === "answer" ? JSON.parse(written) : written;
  }
  return values;
}

// A lobe shows its side at once, and stations their region and side. The server refuses what contradicts them.
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.places) return;
  const places = JSON.parse(target.dataset.places);
  const named = [valuesOf(target.form)[target.name] ?? []].flat().map((each) => places[each.toUpperCase()]).filter(Boolean);
  for (const name of Object.keys(named[0] ?? {})) {
    const told = [...new Set(named.map((place) => place[name]).filter((each) => each !== null))];
    if (told.length) target.form.elements[name].value = name === "side" && told.length > 1 ? "bilateral" : told[0];
  }
});
