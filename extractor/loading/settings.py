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
    values |= {
        "source": _overridden(values, "source", url=source, date_order=date_order),
        "registry": _overridden(values, "registry", url=registry),
        "quality": _overridden(values, "quality"),
    }
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        why = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise ConfigError(
            f"{config or 'The environment'}: {'.'.join(map(str, fault['loc']))}: {why.removeprefix('Value error, ')}."
        ) from None


def named_registry(config: Path | None) -> str | None:
    """The registry's URL in the file or the environment, even where another setting is wrong."""
    return Section.model_validate(_overridden(_read(config) if config else {}, "registry")).url


def _overridden(values: dict[str, Any], section: str, **given: str | None) -> object:
    if not isinstance(written := values.get(section, {}), dict):
        return written
    return written | _from_environment(section) | {key: value for key, value in given.items() if value}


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
