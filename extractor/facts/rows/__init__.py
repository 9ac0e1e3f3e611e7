"""A report's rows, from its linked mentions."""
