"""Labelled text: its formats and its scores. Nothing here imports torch."""
