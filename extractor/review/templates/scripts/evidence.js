"use strict";
// Underlines the evidence of the row in focus, and says when some of it is out of view.

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const evidenceOf = (line) => JSON.parse(line?.dataset.evidence ?? "[]");

function choose(line) {
  const within = line.closest("article");
  const spans = evidenceOf(line);
  one(".current", within)?.classList.remove("current");
  line.classList.add("current");
  for (const piece of all(".text span", within)) {
    const at = Number(piece.dataset.start);
    piece.classList.toggle("evidence", spans.some(([start, end]) => start <= at && at < end));
  }
  one(".evidence", within)?.scrollIntoView({ block: "nearest" });
  showMoreEvidence();
}

function showMoreEvidence() {
  for (const source of all(".source")) {
    const pane = one(".text", source).getBoundingClientRect();
    const pieces = all(".evidence", source);
    const beyond = {
      above: pieces.findLast((each) => each.getBoundingClientRect().top < Math.max(pane.top, 0)),
      below: pieces.find((each) => each.getBoundingClientRect().bottom > Math.min(pane.bottom, innerHeight)),
    };
    for (const button of all("[data-more]", source)) {
      const piece = beyond[button.dataset.more];
      button.hidden = !piece;
      button.onclick = () => piece.scrollIntoView({ block: "center" });
    }
  }
}

document.addEventListener("focusin", ({ target }) => target.matches(".line") && choose(target));
document.addEventListener("scroll", showMoreEvidence, true);
addEventListener("resize", showMoreEvidence);
