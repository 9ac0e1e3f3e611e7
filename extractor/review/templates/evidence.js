"use strict";
// Underlines the evidence of the row in focus.

function showEvidence(line) {
  const report = line.closest(".report");
  const spans = JSON.parse(line.dataset.evidence);
  report.querySelector(".current")?.classList.remove("current");
  line.classList.add("current");
  for (const piece of report.querySelectorAll(".text span")) {
    const at = Number(piece.dataset.start);
    piece.classList.toggle("evidence", spans.some(([start, end]) => start <= at && at < end));
  }
  report.querySelector(".evidence")?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("focusin", ({ target }) => target.matches(".line") && showEvidence(target));
