"""The config file of `ctreg run` and `ctreg backfill`."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from extractor.errors import ConfigError
from extractor.source.dates import DateOrder
from extractor.source.settings import Section, SourceSettings


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    source: SourceSettings = SourceSettings()
    registry: Section = Section()


def load_settings(
    config: Path | None = None,
    *,
    source: str | None = None,
    registry: str | None = None,
    date_order: DateOrder | None = None,
) -> Settings:
    """The file's settings, with the given values over them."""
    settings = _read(config) if config else Settings()
    given = {"url": source, "date_order": date_order}
    return Settings(
        source=settings.source.model_copy(update={key: value for key, value in given.items() if value}),
        registry=Section(url=registry or settings.registry.url),
    )


def _read(config: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(config.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigError(f"{config} is not TOML in UTF-8: {error}.") from None
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        why = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise ConfigError(
            f"{config}: {'.'.join(map(str, fault['loc']))}: {why.removeprefix('Value error, ')}."
        ) from None
