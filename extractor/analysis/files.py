"""Writing files so that a failure leaves the earlier ones as they were."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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
