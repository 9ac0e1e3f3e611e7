"""Check corpus files."""

import sys
from collections import Counter
from pathlib import Path

from extractor.training.markup import unmark

if __name__ == "__main__":
    tags: Counter[str] = Counter()
    texts = set()
    for path in map(Path, sys.argv[1:]):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line.strip() and not line.startswith("#"):
                try:
                    marked = unmark(line)
                    tags.update(mark.tag for mark in marked.marks)
                    texts.add(marked.text)
                except ValueError as error:
                    print(f"{path}:{number}: {error}")
    print(len(texts), "distinct sentences;", dict(tags.most_common()))
