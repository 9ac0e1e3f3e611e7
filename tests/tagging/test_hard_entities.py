"""The two cases that the overlap tagger's paper fails on, through `ctreg tag` and the shipped model."""

import json

import pytest
from typer.testing import CliRunner

from extractor.cli import app


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("3,6 x 1,4 x 1,9mm", "Measure", ["3,6 mm", "1,4 mm", "1,9mm"]),
        ("Quiste renal de 3,6 x 1,4 x 1,9mm.", "Measure", ["3,6 mm", "1,4 mm", "1,9mm"]),
        ("intra y extrahepatica", "Anatomical_Entity", ["intra hepatica", "extrahepatica"]),
        (
            "Via biliar intra y extrahepatica no dilatada.",
            "Anatomical_Entity",
            ["Via biliar intra hepatica", "Via biliar extrahepatica"],
        ),
    ],
)
def test_entities_share_a_unit_or_part_of_a_word(tmp_path, text, label, expected):
    (tmp_path / "report.jsonl").write_text(json.dumps({"report_id": 1, "text": text}))
    entities = json.loads(CliRunner().invoke(app, ["tag", str(tmp_path / "report.jsonl")]).stdout)["entities"]
    own = [entity["spans"] for entity in entities if entity["label"] == label]
    assert sorted(" ".join(text[start:end] for start, end in spans) for spans in own) == sorted(expected)
