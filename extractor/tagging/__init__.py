"""The two taggers on one encoder: text in, entities out."""
