"""The secret from which a de-identified export takes its pseudonyms and its shifts of dates."""

import secrets
from pathlib import Path

from extractor.errors import ConfigError
from extractor.registry.binaries import home

_SHORTEST = 32


def own_key_file() -> tuple[Path, bool]:
    """The key of a site that names none, and whether it has just been made."""
    path = home() / "deidentify.key"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return path, False
    path.write_text(f"{secrets.token_hex(32)}\n", encoding="ascii")
    return path, True


def read_key(path: Path) -> bytes:
    """Without the line end and byte order mark that an editor may add, which would change every pseudonym."""
    advice = f"It must hold {_SHORTEST} or more random characters, such as those of `openssl rand -hex 32`."
    if not path.is_file():
        raise ConfigError(f"There is no key file {path}. {advice}")
    if len(key := path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()) < _SHORTEST:
        raise ConfigError(f"The key in {path} is too short. {advice}")
    return key
