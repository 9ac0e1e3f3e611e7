"""Exporting the registry in one of the standards, to a folder."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from extractor.analysis.files import refuse_others, refuse_text, staged
from extractor.analysis.snapshot import snapshot
from extractor.errors import ConfigError
from extractor.standards import fhir, naaccr, omop
from extractor.standards.account import Account
from extractor.standards.concepts import Concepts
from extractor.standards.reading import Reading

Standard = Literal["fhir", "omop", "naaccr"]

# The files' suffix, their names, and the names of those that hold report text.
_PARTS: dict[Standard, tuple[str, tuple[str, ...], tuple[str, ...]]] = {
    "fhir": ("ndjson", fhir.TYPES, fhir.WITH_TEXT),
    "omop": ("csv", omop.TABLES, omop.WITH_TEXT),
    "naaccr": ("xml", ("leads",), ()),
}
_FILE_SUFFIXES = (".ndjson", ".json", ".xml", ".csv", ".xlsx", ".parquet", ".zip")


class Options(NamedTuple):
    with_text: bool = False
    key: bytes | None = None  # de-identifies. Not with the text, and not for NAACCR.
    patient_system: str | None = None
    vocabulary: str | None = None
    vocabulary_schema: str | None = None
    facility: str | None = None


def export_standard(
    registry_url: str | None,
    output: Path,
    standard: Standard,
    options: Options,
    progress: Callable[[int], None] = lambda done: None,
) -> Account:
    """A failure changes no file. Even an empty file is written, so that none of an earlier export outlives it."""
    files = _files(output, standard, options)
    account, rows = Account(), 0

    def advance(more: int) -> None:
        nonlocal rows
        rows += more
        progress(rows)

    # Before the snapshot, which holds up the registry's vacuuming while it lasts.
    concepts = Concepts(account, options.vocabulary, options.vocabulary_schema)
    system, facility = _patient_system(options), naaccr.facility_number(options.facility)
    with snapshot(registry_url) as connection, staged(output) as folder:
        reading = Reading(connection, options.key, advance)
        paths = {name: folder / file for name, file in files.items()}
        if standard == "fhir":
            fhir.write_fhir(reading, paths, account, system)
        elif standard == "omop":
            omop.write_omop(reading, paths, account, concepts)
        else:
            naaccr.write_naaccr(reading, paths["leads"], account, facility, options.with_text)
    return account


def _files(output: Path, standard: Standard, options: Options) -> dict[str, str]:
    """The name of each part's file, once it is sure that the request can be met."""
    if output.is_file() or (not output.is_dir() and output.suffix.lower() in _FILE_SUFFIXES):
        raise ConfigError(f"--format {standard} fills a folder, and {output} names a file.")
    suffix, plain, texts = _PARTS[standard]
    files = {name: f"{name}.{suffix}" for name in (*plain, *texts * options.with_text)}
    if not options.with_text:
        refuse_text(output, texts)
    if options.key:
        refuse_others(output, files.values())
    return files


def _patient_system(options: Options) -> str:
    system = options.patient_system or f"urn:ctreg:{'pseudonym' if options.key else 'patient'}"
    if not re.fullmatch(r"(https?://|urn:)\S+", system):
        raise ConfigError("--patient-system takes a URI, such as https://hospital.example/mrn or urn:oid:1.2.3.")
    return system
