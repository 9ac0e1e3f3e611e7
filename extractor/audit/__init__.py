"""A site's own accuracy, from a random sample of its registry that a registrar reads (docs/audit.md)."""
