"""`python -m ctreg`, for where pip's scripts are not on the PATH."""

from extractor.cli import main

main()
