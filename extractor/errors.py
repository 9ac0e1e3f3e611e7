"""Faults that end a job. Their messages name the fix and never hold report text or passwords."""


class CtregError(Exception):
    """The command line prints this as one line and exits with a non-zero status."""


class InputError(CtregError):
    """A file cannot be read as reports or as a labelled corpus."""


class ConfigError(CtregError):
    """A setting, table, column or model folder is wrong."""
