"""Faults that end a job. Their messages name the fix and never hold report text or passwords."""


class CtregError(Exception):
    """The command line prints this as one line and exits with a non-zero status."""


class InputError(CtregError):
    """A file cannot be read as reports or as a labelled corpus."""


class ConfigError(CtregError):
    """A setting, table, column or model folder is wrong."""


class DatabaseError(CtregError):
    """The source or the registry cannot be reached, or failed during the job. Running again may work."""


class RefusedError(CtregError):
    """A guard stopped the job: another is running, the source is not the usual one, or too much would be deleted."""
