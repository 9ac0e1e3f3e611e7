"""The tables of docs/papers.md, one command each."""
