"""Checks on a report and on what was read from it."""
