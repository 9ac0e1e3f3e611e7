"""Writing files so that a failure leaves the earlier ones as they were, and so that none is left to mislead."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from extractor.errors import ConfigError

_FILE_MANAGERS = (".DS_Store", "desktop.ini")  # what they leave in any folder that they show


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A private place to write files, which move into `folder` once all are whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ctreg-", dir=folder) as name:
        yield Path(name)
        for file in Path(name).iterdir():
            with suppress(FileNotFoundError):  # who may read an earlier file is not to change
                shutil.copymode(folder / file.name, file)
            file.replace(folder / file.name)


def refuse_text(folder: Path, tables: Iterable[str]) -> None:
    """So that nobody takes the folder for one without report text."""
    for name in tables:
        for file in folder.glob(f"{name}.*"):
            raise ConfigError(f"{file} holds report text from an earlier export. Delete it, or name a new folder.")


def refuse_others(folder: Path, names: Collection[str]) -> None:
    """A de-identified folder is handed on whole, so nothing else may be in it: no earlier export, and no key."""
    for file in folder.glob("*"):
        if file.name not in names and file.name not in _FILE_MANAGERS:
            raise ConfigError(f"{file} is no part of this de-identified export. Move it, or name a new folder.")
