"""`python -m extractor.training.corpus FILE…` checks the markup of a corpus's files."""

import sys
from pathlib import Path

from extractor.labelled.examples import read_corpus

if __name__ == "__main__":
    print(len(read_corpus(map(Path, sys.argv[1:]))), "distinct sentences; the markup is sound")
