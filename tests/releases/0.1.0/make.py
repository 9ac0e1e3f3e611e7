"""Makes the files beside it. It runs on the code of release 0.1.0 alone: ../README.md has the command."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from extractor.registry.connection import open_registry
from extractor.registry.embedded import EmbeddedPostgres
from extractor.registry.models import fetch_model, read_models
from extractor.retraining.material import is_held_out
from extractor.training.corpus import read_corpus
from tests.review.registrar import CANCER, UNSTAGED, registrar
from tests.site import COLUMNS, Site

HERE = Path(__file__).resolve().parent
NODULE = "CT chest. There is a {} mm nodule in the right upper lobe."
REPORTS = {
    "plain": NODULE.format(9),
    "edited": CANCER,
    "tagged": CANCER,
    "imported": CANCER,
    "accepted": UNSTAGED,
    "undone": NODULE.format(12),
    "term": NODULE.format(14) + " Brontavex is seen.",
    "amended": NODULE.format(7),
    "admitted": NODULE.format(900),
    "screen": "Low-dose screening CT of the chest. Solid 9 mm nodule in the right upper lobe. Lung-RADS 4A.",
    "zh": "胸部CT：右肺上叶见肿块，大小约42mm×35mm，考虑肺癌。左侧胸腔积液。",
    "es": "TC de tórax. Nódulo sólido de 8 mm en el lóbulo inferior izquierdo.",
    "empty": "...",
}
RECIPE = """
corpus = ["en"]
[teacher]
epochs = 20
step_tokens = 400
encoder_rate = 3e-3
head_rate = 1e-2
lstm_size = 16
train_embeddings = true
[student]
layers = 1
width = 16
feed_forward = 32
lstm_size = 16
common_tokens = 100
taught_sentences = 50
epochs = 30
step_tokens = 400
encoder_rate = 3e-3
head_rate = 1e-2
train_embeddings = true
"""


def ctreg(*arguments: object, code: Path, status: int = 0) -> None:
    command = [sys.executable, "-m", "ctreg", *map(str, arguments)]
    assert subprocess.run(command, cwd=code, env=os.environ | {"PYTHONPATH": str(code)}).returncode == status


def release_with_a_tiny_model(work: Path) -> Path:
    """`ctreg retrain` starts from the shipped model, so a copy of the release ships one small enough for git."""
    places = ("right upper", "right lower", "left upper", "left lower")
    lines = [
        f"There is a [{size} mm|S] [{noun}|M] in the [{place} lobe|L]."
        for size, noun, place in product((4, 12, 25), ("nodule", "mass"), places)
    ]
    lines += ["CT chest.", "[No|No] [pleural effusion|Ef].", "There is a [pleural effusion|Ef]."]
    lines += Path("corpus/en/us-01.txt").read_text().splitlines()
    (work / "en").mkdir()
    (work / "en" / "tiny.txt").write_text("\n".join(lines))
    (work / "recipe.toml").write_text(RECIPE)
    uses = Counter(word for each in read_corpus([work / "en"]) for word in re.findall(r"[a-z]+|\S", each.text))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "11", "111", *sorted(uses)]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(work / "encoder")
    BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained(work / "encoder")
    options = ("--recipe", work / "recipe.toml", "--encoder", work / "encoder", "--teacher", work / "teacher")
    ctreg("train", *options, "-o", work / "tiny", code=Path.cwd())
    copy = Path(shutil.copytree(Path.cwd(), work / "release", ignore=shutil.ignore_patterns(".*", "model")))
    shutil.copytree(work / "tiny", copy / "extractor" / "model")
    return copy


def review(site: Site, work: Path) -> None:
    with registrar(site, "ana") as ana:
        ana.edit("edited", "lesions", {"long_mm": 55})
        ana.edit("edited", "nodes", None)
        ana.edit("edited", "metastases", {"site": "adrenal", "evidence": [[0, 8]]}, at=None)
        ana.mark("tagged", "looks odd", "Met")
        ana.sign("accepted")
        ana.edit("undone", "lesions", {"long_mm": 21})
        ana.take_back("undone")
        ana.mark("amended", "7 mm", None)
        ana.edit("admitted", "lesions", {"long_mm": 9})
        ana.edit("zh", "findings", {"side": "right"})
        ana.sign("zh")
    registry = ("--registry", site.registry_url)
    term = ("--words", "brontavex", "--tag", "Ef", "--code", "pericardial", "--all-reviewed")
    ctreg("correct", "term", *term, "--by", "ben", *registry, code=Path.cwd())
    ctreg("brat", "export", work / "brat", "imported", *registry, code=Path.cwd())
    ann = work / "brat" / "imported.ann"
    ann.write_text("".join(line for line in ann.read_text().splitlines(True) if not line.endswith("42 mm\n")))
    ctreg("brat", "import", work / "brat", "--by", "ben", *registry, code=Path.cwd())


def fill(site: Site, work: Path) -> None:
    urls = ("--source", site.source_url, "--registry", site.registry_url)
    patients = (name for number in range(100) if not is_held_out(name := f"p{number}"))
    site.add_all(
        {"report_id": name, "text": text, "patient_id": next(patients), "exam_date": "2024-03-01"}
        for name, text in REPORTS.items()
    )
    ctreg("run", *urls, code=Path.cwd())
    review(site, work)
    site.edit("amended", text=NODULE.format(8))
    ctreg("run", *urls, code=Path.cwd())

    garbled = REPORTS["zh"].encode().decode("cp1252", "replace")
    site.add_all({"report_id": f"garbled{number}", "text": garbled} for number in range(20))
    site.add("waiting", NODULE.format(6), exam_date="2024-04-01")
    ctreg("run", *urls, code=Path.cwd(), status=1)

    ctreg("retrain", *urls[2:], code=release_with_a_tiny_model(work))
    (HERE / "model").mkdir(exist_ok=True)
    with open_registry(site.registry_url) as registry:
        version = read_models(registry)[0].version
        fetch_model(registry, version, HERE / "model")
    ctreg("model", "promote", version, "--by", "ben", *urls[2:], code=Path.cwd())


def save(site: Site, programs: Path) -> None:
    rows = site.in_source("SELECT * FROM ct_reports")
    given = ({name: value for name, value in zip(COLUMNS, row, strict=True) if value} for row in rows)
    (HERE / "source.jsonl").write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in given))
    command = [programs / "pg_dump", "--schema=registry", "--no-owner", "--no-privileges", site.registry_url]
    dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", subprocess.check_output(command))  # older psql lacks these
    dump = re.sub(rb"/[^\s:]*/source\.db", b"/source.db", dump)  # the scratch folder's name
    (HERE / "registry.sql.gz").write_bytes(gzip.compress(dump, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory(dir="/tmp") as data:
        server = EmbeddedPostgres(Path(data))
        server.start(durable=False)
        try:
            site = Site(f"sqlite:///{work}/source.db", server.fresh_database("registry"))
            fill(site, Path(work))
            save(site, server.programs)
        finally:
            server.stop()
