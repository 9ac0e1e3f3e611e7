"""Labelled documents for property tests."""

from hypothesis import settings
from hypothesis import strategies as st

from extractor.labelled.document import Document
from extractor.tagging.entities import Entity

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
_PIECES = [
    *["masa", "No", "3,6", "mm", "O", "B-x", "右肺", "结节", "lesio\u0301n", "Í", "𠀋", "_x000D_", "Findings:"],
    *[" ", " ", " ", ". ", "。", "\n", "\r\n", "\t", "\u3000", "\u2028", "\x0c", "\ufeff", "#", " = ", '"', "\\", ";"],
]
LABELS = ["Mass", "Measure", "Finding.invasion", "ICD.10.x", "疾病", "B-side", "O"]
texts = st.lists(st.sampled_from(_PIECES), max_size=25).map("".join)
ids = st.sampled_from(
    ["r1", "R1", "7", "a/b", "../up", ".hidden", "a+2", "50%41", "报告 1", "报" * 40, "报" * 41, "x.ann", 'q"\n']
)


@st.composite
def documents(draw, tidy=True, pieces=3):
    """If `tidy`, each piece of an entity has a visible character at both ends, and a visible gap before the next."""
    text = draw(texts)
    places = [at for at, character in enumerate(text) if not tidy or character.strip("\ufeff").strip()]
    places = [at for at in places if text[at] != "\u0301"]
    entities = {}
    for _ in range(draw(st.integers(0, 6)) if places else 0):
        indexes = st.integers(0, len(places) - 1)
        edges = sorted(draw(st.lists(indexes, min_size=2, max_size=2 * pieces)))
        runs = []
        for first, last in zip(edges[::2], edges[1::2], strict=False):
            if not runs or first > runs[-1][1] + 1:
                runs.append((first, last))
        spans = tuple(
            (places[first], places[last] + 1 + text.startswith("\u0301", places[last] + 1)) for first, last in runs
        )
        entities[Entity(draw(st.sampled_from(LABELS)), spans)] = None
    return Document(draw(ids), text, list(entities))


def essence(document):
    return document.id, document.text, sorted(document.entities)


def worded(document):
    return [(each.label, "+".join(document.text[a:b] for a, b in each.spans)) for each in document.entities]
