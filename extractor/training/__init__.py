"""The labelled corpus, and training, distilling, exporting and scoring a tagger."""
