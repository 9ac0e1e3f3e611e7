"""The registry's tables with nothing that names a patient, as SQL. Every de-identified export reads these alone."""

import hashlib
import re
from collections.abc import Iterable

from sqlalchemy import Connection, text

from extractor.analysis.dictionary import Column, Table, read_dictionary
from extractor.resources import schema

RULES = schema("exports/deidentify")
TREATMENTS: dict[str, dict[str, str]] = {
    table: {column: treatment for treatment, columns in rules.items() for column in columns}
    for table, rules in RULES["tables"].items()
}
OLDEST: int = RULES["oldest_age"]
CAPPED = "age_capped"  # a column that patients gains

_IDS = ("patient", "report", "accession", "outcome", "uuid")
_REMARKS = {
    **dict.fromkeys(_IDS, "Here a pseudonym."),
    "date": "Here shifted, like all the patient's dates.",
    "birth": f"Here shifted, and null for a patient over {OLDEST}.",
    "age": f"Here {OLDEST + 1} for any age over {OLDEST}, and null at such a patient's earlier exams.",
}
_CAPPED_MEANING = f"Whether they were over {OLDEST} on the last day that the registry has for them."
_PADS = {"ctreg.inner_pad": 0x36, "ctreg.outer_pad": 0x5C}

# An outcome may have been imported under an id that has since been merged into another.
_OUTCOMES = """(
    SELECT (jsonb_populate_record(o, jsonb_build_object('patient_id', coalesce(c.patient_id, o.patient_id)))).*
    FROM registry.outcomes o LEFT JOIN (
        SELECT unnest(outcome_ids) AS outcome_id, patient_id FROM registry.cases GROUP BY 1, 2
    ) c USING (outcome_id)
)"""
# An age at one exam, with the time from there to any later date, tells the age at that date.
_OLD_PATIENTS = f"""(
    SELECT patient_id FROM (
        SELECT patient_id, greatest(exam_date, death_date) AS day, age,
               least(birth_date, exam_date - make_interval(years => age)) AS born
        FROM registry.reports
        UNION ALL SELECT patient_id, greatest(confirmed_date, ruled_out_date), NULL, NULL FROM registry.cases
        UNION ALL SELECT patient_id, closed_on, NULL, NULL FROM registry.follow_ups
        UNION ALL SELECT patient_id, outcome_date, NULL, NULL FROM registry.outcomes
    ) days
    GROUP BY 1 HAVING max(age) > {OLDEST} OR {{too_old}}
)"""


class Deidentified:
    """For the transaction that the connection is in."""

    def __init__(self, connection: Connection, key: bytes) -> None:
        # Apart from the queries, so that the key is in no text that an error or a plan could quote.
        block = hashlib.sha256(key).digest().ljust(64, b"\0")
        for name, pad in _PADS.items():
            padded = bytes(byte ^ pad for byte in block).hex()
            connection.execute(text("SELECT set_config(:name, :value, true)"), {"name": name, "value": padded})
        connection.execute(text("SET LOCAL enable_nestloop = off"))  # no index serves a join on pseudonyms
        self._stored = read_dictionary(connection)

    def table(self, name: str) -> Table:
        """Its columns as they are exported."""
        columns = [
            column._replace(meaning=f"{column.meaning} {_REMARKS.get(treatment, '')}".strip())
            for column, treatment in self._kept(name)
        ]
        added = [Column(CAPPED, "boolean", _CAPPED_MEANING)] * (name == "patients")
        return self._stored[name]._replace(columns=columns + added)

    def select(self, name: str) -> str:
        """Its rows."""
        treatments, joins = TREATMENTS[name], []
        patient = "t.patient_id"
        if "patient_id" not in treatments and "date" in treatments.values():
            patient = "r.patient_id"
            joins.append("LEFT JOIN registry.reports r ON r.report_id = t.report_id")
        if not {"birth", "age"}.isdisjoint(treatments.values()):
            old = _OLD_PATIENTS.format(too_old=_too_old("min(born)", "max(day)"))
            joins.append(f"LEFT JOIN {old} old ON old.patient_id = {patient}")
        # A report with no patient has a shift of its own.
        owners = [f"'patient:' || {patient}", *["'report:' || t.report_id"] * ("report_id" in treatments)]
        shift = _shift(f"coalesce({', '.join(owners)})")
        is_old = "(old.patient_id IS NOT NULL)"
        if "death_date" in treatments and "exam_date" in treatments:  # for a report with no patient
            last = "greatest(t.exam_date, t.death_date)"
            is_old = f"({is_old} OR t.age > {OLDEST} OR {_too_old('t.birth_date', last)}) IS TRUE"
        values = [f'{_value(each, how, shift, is_old)} AS "{each.name}"' for each, how in self._kept(name)]
        values += [f"{is_old} AS {CAPPED}"] * (name == "patients")
        source = _OUTCOMES if name == "outcomes" else f"registry.{name}"
        # The offset keeps the planner from working a pseudonym out again wherever it is used.
        return f"SELECT {', '.join(values)} FROM {source} t {' '.join(joins)} OFFSET 0"

    def around(self, query: str, *, kept_once: bool = False) -> str:
        """The query, with each table's bare name standing for its de-identified rows."""
        return with_tables(query, {name: self.select(name) for name in named_in(query)}, kept_once=kept_once)

    def _kept(self, name: str) -> list[tuple[Column, str]]:
        treated = [(column, TREATMENTS[name].get(column.name, "omit")) for column in self._stored[name].columns]
        return [(column, treatment) for column, treatment in treated if treatment != "omit"]


def named_in(query: str) -> list[str]:
    return sorted(TREATMENTS.keys() & set(re.findall(r"\w+", query.lower())))


def with_tables(query: str, selects: dict[str, str], *, kept_once: bool) -> str:
    how = "MATERIALIZED" if kept_once else "NOT MATERIALIZED"
    tables = ", ".join(f"{name} AS {how} ({select})" for name, select in selects.items())
    return f"WITH {tables} SELECT * FROM (\n{query}\n) asked" if tables else query


def _value(column: Column, treatment: str, shift: str, is_old: str) -> str:
    stored, is_list = f't."{column.name}"', column.type.endswith("[]")
    if treatment in _IDS:
        digits = f"encode(substr({_keyed(f'''('{treatment}:' || {'item' if is_list else stored})''')}, 1, 16), 'hex')"
        value = f"CAST({digits} AS uuid)" if treatment == "uuid" else digits
        return f"ARRAY(SELECT {value} FROM unnest({stored}) item ORDER BY 1)" if is_list else value
    if treatment == "listed":
        known = _literals(RULES["listed"][column.name])
        if is_list:
            return f"ARRAY(SELECT item FROM unnest({stored}) item WHERE item IN ({known}))"
        return f"CASE WHEN {stored} IN ({known}) THEN {stored} END"
    members = _literals(RULES["json_members"])
    return {
        "keep": stored,
        "date": f"{stored} - {shift}",
        "birth": f"CASE WHEN NOT {is_old} THEN {stored} - {shift} END",
        "age": f"CASE WHEN {stored} > {OLDEST} THEN {OLDEST + 1} WHEN NOT {is_old} THEN {stored} END",
        "json": f"(SELECT jsonb_object_agg(key, value) FROM jsonb_each({stored}) WHERE key IN ({members}))",
    }[treatment]


def _keyed(value: str) -> str:
    """HMAC-SHA-256 of a text. PostgreSQL has its own only in an extension, which an analyst cannot install."""
    inner, outer = (f"(SELECT decode(current_setting('{name}'), 'hex'))" for name in _PADS)
    return f"sha256({outer} || sha256({inner} || convert_to({value}, 'UTF8')))"


def _shift(owner: str) -> str:
    """A number of days, never 0."""
    digits = f"encode(substr({_keyed(f'''('shift:' || {owner})''')}, 1, 3), 'hex')"
    return f"(1 + mod(('x' || {digits})::bit(24)::integer, {RULES['longest_shift_days']}))"


def _too_old(born: str, day: str) -> str:
    return f"{born} + interval '{OLDEST + 1} years' <= {day}"


def _literals(words: Iterable[str]) -> str:
    return ", ".join(f"'{word}'" for word in words)
