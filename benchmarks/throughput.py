"""Reports a second through `ctreg extract`, start-up included.

Reports of a real report's length are made from the corpus's sentences, none used twice, so the sentence cache gives
next to nothing and every sentence is full of entities. Real reports repeat themselves, and run faster.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from extractor.training.corpus import read_corpus

CHARACTERS = {"zh": 447, "en": 1800, "es": 1800}
CTREG = Path(sys.executable).with_name("ctreg")


def reports(language: str) -> list[str]:
    sentences = [each.text for each in read_corpus([Path(__file__).parents[1] / "corpus" / language])]
    random.Random(0).shuffle(sentences)
    texts = [""]
    for sentence in sentences:
        if len(texts[-1]) >= CHARACTERS[language]:
            texts.append("")
        texts[-1] += f"{sentence}\n\n"
    return texts


def seconds(texts: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "reports.jsonl"
        path.write_text("".join(json.dumps({"report_id": n, "text": text}) + "\n" for n, text in enumerate(texts)))
        started = time.perf_counter()
        subprocess.run([CTREG, "extract", path], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    print("| Language | Reports | Characters each | Reports a second | One report, cold |\n|---|---|---|---|---|")
    for language in CHARACTERS:
        texts = reports(language)
        length, rate = sum(map(len, texts)) // len(texts), len(texts) / seconds(texts)
        print(f"| {language} | {len(texts)} | {length} | {rate:.0f} | {seconds(texts[:1]):.2f} s |")
