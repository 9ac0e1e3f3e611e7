"""Training, distilling and exporting a tagger."""
