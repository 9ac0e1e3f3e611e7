"""Fact F1 with the whole model, with each head blanked, and with word lists in place of the model.

python benchmarks/ablations.py [--model FOLDER] LABELLED.jsonl…
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from extractor.labelled.examples import read_corpus
from extractor.labelled.fact_scoring import score_reports
from extractor.resources import schema
from extractor.runtime.pipeline import Pipeline
from extractor.tagging.entities import Entity, Tagged
from extractor.tagging.tagger import Tagger
from extractor.tagging.tags import label_of
from extractor.text.language import detect_language
from extractor.text.lexicon import languages

BTN = set(schema("labels")["schemes"]["btn"])
LABELS = {label_of(tag) for tag in schema("labels")["tags"]}
SIZE = r"(?:\d+(?:[.,]\d+)? ?(?:[cm]m)? ?[x×*~-] ?)*\d+(?:[.,]\d+)? ?(?:[cm]m|[厘毫]米)"
Patterns = list[tuple[str, re.Pattern[str]]]


class Blanked(Tagger):
    def __init__(self, whole: Tagger, keep: Callable[[str], bool]) -> None:
        self._whole, self._keep = whole, keep

    def tag(self, sentences: Sequence[str]) -> list[Tagged]:
        found = self._whole.tag(sentences)
        return [each._replace(entities=[e for e in each.entities if self._keep(e.label)]) for each in found]


class WordLists(Tagger):
    """The longest match from left to right."""

    def __init__(self, patterns: Callable[[str], Patterns]) -> None:
        self._patterns = {language: [("Size", re.compile(SIZE)), *patterns(language)] for language in languages()}

    def tag(self, sentences: Sequence[str]) -> list[Tagged]:
        return [Tagged(self._entities(sentence), 1.0) for sentence in sentences]

    def _entities(self, text: str) -> list[Entity]:
        patterns = self._patterns[detect_language(text) or "en"]
        found = [(match.span(), label) for label, pattern in patterns for match in pattern.finditer(text) if match[0]]
        entities: list[Entity] = []
        for (start, end), label in sorted(found, key=lambda each: (each[0][0], -each[0][1])):
            last = entities[-1] if entities else None
            if last and last.label == label == "Location" and not text[last.spans[0][1] : start].strip():
                entities[-1] = Entity(label, ((last.spans[0][0], max(end, last.spans[0][1])),))
            elif not last or start >= last.spans[0][1]:
                entities.append(Entity(label, ((start, end),)))
        return entities


def from_corpus(language: str) -> Patterns:
    """Every phrase that the corpus labels, under its commonest label, unless it is mostly left unlabelled."""
    examples = read_corpus([Path(__file__).parents[1] / "corpus" / language])
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for entity in example.entities:
            if entity.label in LABELS and not entity.label.endswith(("Size", "prior_size")):
                labels[example.text[entity.spans[0][0] : entity.spans[-1][1]]][entity.label] += 1
    text = "\n".join(example.text for example in examples)
    phrases = defaultdict(list)
    for phrase, counts in sorted(labels.items(), key=lambda item: -len(item[0])):
        if counts.total() >= 0.1 * text.count(phrase):
            phrases[counts.most_common(1)[0][0]].append(re.escape(phrase))
    return [(label, re.compile(rf"(?<![a-z])(?:{'|'.join(own)})(?![a-z])")) for label, own in phrases.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    pipeline = Pipeline(arguments.model, edition=8)
    whole = pipeline.tagger
    taggers = {
        "Both heads": whole,
        "BERT-BTN head blanked": Blanked(whole, lambda label: label not in BTN),
        "Overlap head blanked": Blanked(whole, lambda label: label in BTN),
        "The corpus's phrases, no model": WordLists(from_corpus),
    }
    print("| Tagger | Fact F1 | Lesion F1 | Joint TNM |\n|---|---|---|---|")
    for name, pipeline.tagger in taggers.items():
        figures = score_reports(pipeline, arguments.labelled)["all"]
        print(f"| {name} | {figures['fact_f1']:.3f} | {figures['lesion_f1']:.3f} | {figures['tnm_joint']:.3f} |")


if __name__ == "__main__":
    main()
