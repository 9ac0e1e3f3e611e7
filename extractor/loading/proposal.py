"""The config file that `ctreg init` proposes. It holds no password and no report text."""

import json
import re
from collections.abc import Iterator
from textwrap import wrap
from typing import get_args

from sqlalchemy import URL, make_url

from extractor.source.fields import FIELDS
from extractor.source.settings import SECTIONS, SourceSettings, Status
from extractor.source.survey import Survey

_SECRET = re.compile("pass|pwd|secret|token|key|odbc_connect|dsn", re.IGNORECASE)
_LONGEST_STATUS = 30
_WITHOUT = {
    "patient_id": "every scan of one cancer counts as another cancer",
    "exam_date": "nodules are not followed, and there is no backfill",
    "updated_at": "every run compares every report",
    "accession": "addenda and earlier versions count as exams of their own",
    "report_status": "preliminary and cancelled reports count as final",
    "procedure": "the text alone tells a chest CT from other exams",
    "birth_date": "exports have no birth dates",
    "sex": "exports have no sexes",
    "death_date": "a patient who has died may be listed as overdue",
}
_EXPLAINED = ("url", "table", "query", "columns", "statuses", "date_order", "m_is_female")


def proposed_config(found: Survey, registry_url: str | None, *, hold_batches: bool) -> str:
    sections = [
        _comment("Proposed by `ctreg init`. Check it, then run `ctreg run --config` with this file."),
        ["[source]", *_source(found)],
        ["[source.columns]", *_columns(found)],
        ["[source.statuses]", *_statuses(found)],
        [
            "[registry]",
            *(_url(registry_url, "REGISTRY") if registry_url else ['# url = "postgresql://ctreg@db/registry"']),
        ],
        [] if hold_batches else ["[quality]", "hold_batches = false"],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _source(found: Survey) -> Iterator[str]:
    settings = found.settings
    yield from _url(settings.url or "", "SOURCE")
    yield _setting("query", settings.query) if settings.query else _setting("table", settings.table)
    if found.other_tables:
        yield from _comment(f"These hold reports too: {', '.join(found.other_tables)}. --table chooses another.")
    if settings.date_order:
        yield _setting("date_order", settings.date_order)
    elif found.has_ambiguous_dates:
        yield from _comment("Some dates could be day first or month first. Choose dmy or mdy, or they cannot be read.")
        yield '# date_order = "dmy"'
    if settings.m_is_female:
        yield "m_is_female = true  # M is for mujer"
    for name, value in settings.model_dump(exclude=set(_EXPLAINED), exclude_defaults=True).items():
        yield _setting(name, value)


def _url(written: str, role: str) -> Iterator[str]:
    url = make_url(written)
    query = {name: value for name, value in url.query.items() if not _SECRET.search(name)}
    if url.password or query != url.query:
        yield from _comment(
            f"Without its password. Put the whole URL in the variable CTREG_{role}, which overrides this."
        )
    bare = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)
    yield _setting("url", bare.render_as_string())


def _columns(found: Survey) -> Iterator[str]:
    columns = found.settings.columns
    for field in (*FIELDS[:2], *SECTIONS, "sequence", *FIELDS[2:]):
        if field in columns:
            yield _setting(field, columns[field])
        elif field in _WITHOUT:
            yield f'# {field} = "?"  # Not found. Without it, {_WITHOUT[field]}.'
    if found.unused_columns:
        yield from _comment(f"Not read: {', '.join(found.unused_columns)}.")


def _statuses(found: Survey) -> Iterator[str]:
    settings: SourceSettings = found.settings
    known = settings.status_by_word()
    for status in get_args(Status):
        own = [str(word).strip().lower() for word in settings.statuses.get(status, ())]
        words = list(dict.fromkeys([*own, *(word for word in found.status_counts if known.get(word) == status)]))
        yield _setting(status, words)
    unknown = {word: count for word, count in found.status_counts.items() if word not in known}
    if any(len(word) > _LONGEST_STATUS for word in unknown):
        yield from _comment("The column of report_status seems to hold free text. Check its name above.")
    elif unknown:
        yield from _comment("Add each of these words to a list above. Until then its reports are quarantined.")
        yield from (f"# {_value(word)}: {count:,} row(s)" for word, count in unknown.items())


def _setting(name: str, value: object) -> str:
    return f"{name} = {_value(value)}"


def _value(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _comment(words: str) -> list[str]:
    return wrap(words, 120, initial_indent="# ", subsequent_indent="# ")
