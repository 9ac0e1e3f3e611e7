"""The settings of the loading jobs, from a TOML file and the environment."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from extractor.errors import ConfigError
from extractor.source.dates import DateOrder
from extractor.source.settings import Section, SourceSettings, Strict

_STRUCTURED = ("columns", "statuses", "markup")


class QualitySettings(Strict):
    hold_batches: bool = True


class Settings(Strict):
    source: SourceSettings = SourceSettings()
    registry: Section = Section()
    quality: QualitySettings = QualitySettings()


def load_settings(
    config: Path | None = None,
    *,
    source: str | None = None,
    registry: str | None = None,
    date_order: DateOrder | None = None,
) -> Settings:
    """The file's settings, with the environment's over them, and the given values over both."""
    values = _read(config) if config else {}
    given: dict[str, dict[str, str | None]] = {
        "source": {"url": source, "date_order": date_order},
        "registry": {"url": registry},
        "quality": {},
    }
    for section, over in given.items():
        if isinstance(values.setdefault(section, {}), dict):
            values[section] |= _from_environment(section) | {key: value for key, value in over.items() if value}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        why = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise ConfigError(
            f"{config or 'The environment'}: {'.'.join(map(str, fault['loc']))}: {why.removeprefix('Value error, ')}."
        ) from None


def _read(config: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigError(f"{config} is not TOML in UTF-8: {error}.") from None


def _from_environment(section: str) -> dict[str, Any]:
    """CTREG_SOURCE_TABLE is `table` under [source]. A table or a list is written as in the file."""
    values: dict[str, Any] = {}
    for key in type(getattr(Settings(), section)).model_fields:
        name = f"CTREG_{section}_{key}".upper()
        if written := os.environ.get(name):
            try:
                values[key] = tomllib.loads(f"value = {written}")["value"] if key in _STRUCTURED else written
            except tomllib.TOMLDecodeError:
                raise ConfigError(f'{name} must be TOML, such as {{ text = "BODY" }} or ["html"].') from None
    return values
