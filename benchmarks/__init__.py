"""Measurements. Without this file, the `benchmarks` package that a dependency of medspaCy installs would hide them."""
