"""The latest version of each report that a drop folder has delivered. Jobs read this as they would a source's table.

So no file is parsed twice, a worker needs no access to the folder, and a file may be archived once a run has seen it.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from sqlalchemy import Connection, text

from extractor.registry.copying import copy_values
from extractor.registry.plan import STANDS_FOR_A_ROW
from extractor.registry.source_reports import COLUMNS
from extractor.source.drop_folder import Seen, Version, standing
from extractor.source.listing import Page
from extractor.source.report import Report

_LISTING_ROWS = 20_000
_PATIENTS_AT_ONCE = 5000
_OF_A_PATIENT = ("patient_id", "birth_date", "sex", "death_date")
# The checksum is left to its default, which is a number that no other version has had.
_WRITTEN = [name for name in COLUMNS if name != "checksum"]
_NAME_PATIENTS = """
    UPDATE registry.inbox i
    SET patient_id = coalesce(p.patient_id, p.reference), sex = p.sex, death_date = p.death_date, checksum = DEFAULT,
        (birth_date, age) = (
            SELECT p.birth_date, extract(year FROM age(i.exam_date, p.birth_date))
            WHERE p.birth_date <= coalesce(i.exam_date, p.birth_date)
        )
    FROM registry.inbox_patients p
    WHERE i.patient_id LIKE 'Patient/%' AND i.patient_id = p.reference
      AND (p.patient_id, p.birth_date, p.sex, p.death_date) IS DISTINCT FROM (NULL, i.birth_date, i.sex, i.death_date)
"""


def known_files(connection: Connection) -> dict[str, Seen]:
    query = text(f"SELECT {', '.join(Seen._fields)} FROM registry.inbox_files")
    return {row.name: Seen(*row) for row in connection.execute(query)}


def put_files(connection: Connection, files: Collection[Seen]) -> None:
    forget_files(connection, [file.name for file in files])
    copy_values(connection, "registry.inbox_files", Seen._fields, files)


def forget_files(connection: Connection, names: Collection[str]) -> None:
    connection.execute(text("DELETE FROM registry.inbox_files WHERE name = ANY(:names)"), {"names": list(names)})


def forget_broken_rows(connection: Connection, file: str) -> None:
    """Those of a file that is being read again. Mended, they may have other ids."""
    query = text(f"DELETE FROM registry.inbox WHERE file = :file AND fault IS NOT NULL AND {STANDS_FOR_A_ROW}")
    connection.execute(query, {"file": file})


def forget_absent_broken_files(connection: Connection) -> None:
    """Entries that are named for a whole file. A broken row's stays, since its file may only have been archived."""
    query = text(f"""
        DELETE FROM registry.inbox i
        WHERE fault IS NOT NULL AND {STANDS_FOR_A_ROW} AND starts_with(file || '.', report_id || '.')
          AND NOT EXISTS (SELECT FROM registry.inbox_files WHERE read_as = i.file)
    """)
    connection.execute(query)


def put_versions(connection: Connection, versions: Sequence[Version]) -> None:
    before = read_versions(connection, {each.report.report_id for each in versions})
    before = {key: each._replace(report=replace(each.report, checksum=None)) for key, each in before.items()}
    after = dict(before)
    for each in versions:
        after[each.report.report_id] = standing(after.get(each.report.report_id), each)
    changed = {key: each for key, each in after.items() if each != before.get(key)}
    connection.execute(text("DELETE FROM registry.inbox WHERE report_id = ANY(:ids)"), {"ids": list(changed)})
    rows = ((*(getattr(each.report, name) for name in _WRITTEN), *each[1:]) for each in changed.values())
    copy_values(connection, "registry.inbox", [*_WRITTEN, *Version._fields[1:]], rows)


def read_versions(connection: Connection, report_ids: Collection[str]) -> dict[str, Version]:
    query = text(f"SELECT {', '.join(COLUMNS)}, file, written_at FROM registry.inbox WHERE report_id = ANY(:ids)")
    rows = connection.execute(query, {"ids": list(report_ids)})
    return {row.report_id: Version(Report(*row[:-2]), row.file, row.written_at) for row in rows}


def put_patients(connection: Connection, patients: Iterable[tuple[str, Report]]) -> None:
    remaining = iter(patients)
    while page := dict(islice(remaining, _PATIENTS_AT_ONCE)):
        connection.execute(text("DELETE FROM registry.inbox_patients WHERE reference = ANY(:ids)"), {"ids": list(page)})
        rows = ((key, *(getattr(each, name) for name in _OF_A_PATIENT)) for key, each in page.items())
        copy_values(connection, "registry.inbox_patients", ["reference", *_OF_A_PATIENT], rows)


def name_patients(connection: Connection) -> None:
    """Completes the FHIR reports whose Patient came in an earlier or a later run."""
    connection.execute(text(_NAME_PATIENTS))


def pages(connection: Connection) -> Iterator[Page]:
    query = text("SELECT report_id, NULL, updated_at, patient_id, exam_date, accession, checksum FROM registry.inbox")
    for rows in connection.execute(query, execution_options={"yield_per": _LISTING_ROWS}).partitions(_LISTING_ROWS):
        yield Page(*zip(*rows, strict=True))
