"""Storing outcomes from outside, such as biopsies' results. The caller holds the transaction."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from extractor.errors import InputError, RefusedError
from extractor.registry.copying import copy_rows
from extractor.registry.history import rebuild_owners
from extractor.registry.outside import Owner
from extractor.source.outcomes import GivenOutcome

_STORED = text(f"SELECT outcome_id, {', '.join(GivenOutcome._fields)} FROM registry.outcomes")
_LISTED = text(f"""
    SELECT outcome_id, {", ".join(f"o.{name}" for name in GivenOutcome._fields)}, case_id
    FROM registry.outcomes o
    LEFT JOIN registry.patient_merges m ON m.former_id = o.patient_id
    LEFT JOIN registry.cases c ON c.patient_id = coalesce(m.patient_id, o.patient_id) AND outcome_id = ANY(outcome_ids)
    ORDER BY o.patient_id, outcome_date, outcome_id
""")


class Imported(NamedTuple):
    added: int
    unchanged: int
    removed: int


def import_outcomes(
    connection: Connection, outcomes: Iterable[GivenOutcome], by: str, *, replace_all: bool = False
) -> Imported:
    """An outcome takes the place of a stored one with its patient, date and place, so a list can be imported again."""
    given = dict.fromkeys(outcomes)
    if replace_all and not given:
        raise RefusedError("The list is empty, so it would remove every outcome. Nothing was changed.")
    stored = {GivenOutcome(*values): outcome_id for outcome_id, *values in connection.execute(_STORED)}
    keys = set(map(_key, given))
    outdated = [at for each, at in stored.items() if each not in given and (replace_all or _key(each) in keys)]
    new = [each for each in given if each not in stored]
    copy_rows(connection, "outcomes", [{**each._asdict(), "imported_by": by} for each in new])
    _rebuild(connection, {*_delete(connection, outdated), *(each.patient_id for each in new)})
    return Imported(len(new), len(given) - len(new), len(outdated))


def remove_outcomes(connection: Connection, outcome_ids: Collection[int]) -> None:
    if len(patients := _delete(connection, outcome_ids)) < len(set(outcome_ids)):
        raise InputError("Not all of those outcomes exist, so none was removed. `ctreg outcomes list` has their ids.")
    _rebuild(connection, patients)


def list_outcomes(connection: Connection) -> list[dict[str, Any]]:
    """Each with its case, which is None while no one case fits it."""
    return [dict(row) for row in connection.execute(_LISTED).mappings()]


def _key(outcome: GivenOutcome) -> GivenOutcome:
    return outcome._replace(result="", morphology=None)


def _delete(connection: Connection, outcome_ids: Collection[int]) -> list[str]:
    delete = text("DELETE FROM registry.outcomes WHERE outcome_id = ANY(:ids) RETURNING patient_id")
    return list(connection.scalars(delete, {"ids": list(outcome_ids)}))


def _rebuild(connection: Connection, patients: Collection[str]) -> None:
    merged = text("SELECT patient_id FROM registry.patient_merges WHERE former_id = ANY(:ids)")
    rebuild_owners(connection, [*map(Owner, [*patients, *connection.scalars(merged, {"ids": list(patients)})])])
