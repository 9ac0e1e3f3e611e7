"""The OMOP export: a CSV file for each table of CDM 5.4, with all of the table's columns."""

import csv
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from extractor.analysis.deidentified import OLDEST
from extractor.standards import terms
from extractor.standards.account import Account
from extractor.standards.concepts import OMOP, Concepts, codes_of, stage_codes
from extractor.standards.numbering import Numbering, numbering
from extractor.standards.reading import Reading
from extractor.standards.terms import CODES, TERMS

WITH_TEXT = ("note", "note_nlp")
TABLES = tuple(name for name in OMOP["columns"] if name not in WITH_TEXT)

_LARGEST_ID = 2**31 - 1
_SOURCE_VALUE, _LEXICAL_VARIANT = 50, 250  # the columns' lengths
_CONDITION = "condition_occurrence"


def write_omop(reading: Reading, files: dict[str, Path], account: Account, concepts: Concepts) -> None:
    def write(table: str, row: dict[str, Any]) -> None:
        writers[table].writerow([row.get(name) for name in OMOP["columns"][table]])
        account.written[table] += 1

    with ExitStack() as stack:
        writers = {}
        for table, path in files.items():
            writers[table] = csv.writer(stack.enter_context(path.open("w", encoding="utf-8", newline="")))
            writers[table].writerow(OMOP["columns"][table])
        cdm = _Cdm(write, stack.enter_context(numbering(_LARGEST_ID)), concepts, account)
        # What a row refers to comes before it.
        steps = [
            (reading.patients, cdm.add_person), (reading.exams, cdm.add_exam), (reading.cases, cdm.add_case),
            (reading.nodules, cdm.add_nodule), (reading.sightings, cdm.add_sizes), (reading.screens, cdm.add_screen),
            *[(reading.texts, cdm.add_note), (reading.quotes, cdm.add_quote)] * (WITH_TEXT[0] in files),
        ]  # fmt: skip
        for rows, add in steps:
            for row in rows():
                add(row)


class _Cdm:
    def __init__(
        self, write: Callable[[str, dict[str, Any]], None], numbers: Numbering, concepts: Concepts, account: Account
    ) -> None:
        self._write, self._numbers, self._concepts, self._account = write, numbers, concepts, account

    def add_person(self, row: Any) -> None:
        born = row.birth_date
        year = born.year if born else row.year_by_age
        if row.age_capped:
            year = row.last_day and row.last_day.year - OLDEST - 1
        if fault := _why_no_person(row, year):
            self._account.left_out[f"patients {fault}"] += 1
            return
        person = self._add(
            "person", [row.patient_id], year_of_birth=year, month_of_birth=born and born.month,
            day_of_birth=born and born.day, person_source_value=row.patient_id, gender_source_value=row.sex,
            gender_concept_id=self._concepts.fixed(row.sex) if row.sex in OMOP["concepts"] else 0,
            race_concept_id=0, ethnicity_concept_id=0,
        )  # fmt: skip
        self._add(
            "observation_period", [row.patient_id], person_id=person, observation_period_start_date=row.first_day,
            observation_period_end_date=row.last_day, period_type_concept_id=self._concepts.fixed("radiology_report"),
        )  # fmt: skip
        if row.death_date:
            self._write("death", {"person_id": person, "death_date": row.death_date})

    def add_exam(self, row: Any) -> None:
        if person := self._person(row, row.exam_date, "exams"):
            codes = codes_of(TERMS["chest_ct"])
            self._add(
                "procedure_occurrence", [row.report_id], person_id=person, procedure_date=row.exam_date,
                procedure_concept_id=self._concepts.standard(codes, "Procedure", "exams"),
                procedure_type_concept_id=self._concepts.fixed("radiology_report"),
                procedure_source_value=codes[0][1], procedure_source_concept_id=self._concepts.source(codes),
            )  # fmt: skip

    def add_case(self, case: Any) -> None:
        if not case.tumor_id:
            why = "ruled out" if case.status == "ruled_out" else "neither staged nor confirmed"
            self._account.left_out[f"cases that are {why}"] += 1
            return
        day = min(filter(None, (case.first_date, case.confirmed_date)), default=None)
        if not (person := self._person(case, day, "cancers")):
            return
        status = self._concepts.fixed("preliminary_diagnosis") if case.status == "suspected" else None
        condition = self._condition(
            case.case_id, person, day, terms.primary(case), "cancers", condition_status_concept_id=status,
            condition_status_source_value=case.status,
        )  # fmt: skip
        if case.t and self._person(case, case.stage_date, "stages"):
            self._add_stage(case, person, condition)
        for spread in case.spread:
            if self._person(case, spread["day"], "metastases"):
                name = f"metastasis_{spread['site']}"
                self._measure(
                    [case.case_id, spread["site"], spread["organ"]], person, spread["day"], condition,
                    self._concepts.fixed(name if name in OMOP["concepts"] else "metastasis"),
                    terms.metastasis(spread)["text"], value_source_value="present" if spread["is_sure"] else "probable",
                )  # fmt: skip

    def add_nodule(self, row: Any) -> None:
        if person := self._person(row, row.first_date, "nodules"):
            self._condition(row.nodule_id, person, row.first_date, terms.lesion(row), "nodules and masses")

    def add_sizes(self, row: Any) -> None:
        if not (condition := self._numbers.find(_CONDITION, row.nodule_id)):  # counted with its nodule
            return
        person = self._numbers.find("person", row.patient_id)
        for name, term in CODES["measures"].items():
            if size := getattr(row, name):
                concept = self._concepts.standard(codes_of(term), "Measurement", "sizes of nodules")
                self._measure(
                    [row.nodule_id, row.report_id, name], person, row.exam_date, condition, concept, term["text"],
                    **self._quantity(size, term["unit"]),
                )  # fmt: skip

    def add_screen(self, row: Any) -> None:
        if person := self._person(row, row.exam_date, "Lung-RADS categories"):
            term = TERMS["lung_rads"]
            self._add(
                "observation", [row.report_id], person_id=person, observation_date=row.exam_date,
                observation_concept_id=self._concepts.standard(codes_of(term), "Observation", "Lung-RADS categories"),
                observation_type_concept_id=self._concepts.fixed("nlp"), observation_source_value=term["text"],
                value_as_string=row.category, value_source_value=row.category + "S" * bool(row.s_modifier),
                qualifier_source_value=row.source,
            )  # fmt: skip

    def add_note(self, row: Any) -> None:
        if person := self._person(row, row.exam_date, "notes"):
            language = f"language_{row.language}"
            self._add(
                "note", [row.report_id], person_id=person, note_date=row.exam_date, note_text=row.text,
                note_type_concept_id=self._concepts.fixed("radiology_report"),
                note_class_concept_id=self._concepts.standard(codes_of(TERMS["report"]), None, "notes"),
                encoding_concept_id=self._concepts.fixed("utf8"),
                language_concept_id=self._concepts.fixed(language) if language in OMOP["concepts"] else 0,
                note_source_value=row.report_id if len(row.report_id) <= _SOURCE_VALUE else None,
            )  # fmt: skip

    def add_quote(self, row: Any) -> None:
        if row.quote and (note := self._numbers.find("note", row.report_id)):
            self._add(
                "note_nlp", [row.report_id, row.fact, row.position, row.start_offset, row.end_offset], note_id=note,
                offset=row.start_offset, lexical_variant=row.quote[:_LEXICAL_VARIANT], nlp_date=row.read_on,
                nlp_system=f"ctreg {row.model_version}", term_exists="Y",
                term_modifiers=f"fact={row.fact};name={row.name};assertion={row.assertion}",
            )  # fmt: skip

    def _add_stage(self, case: Any, person: int, condition: int) -> None:
        for part in CODES["stage_parts"]:
            if value := getattr(case, part):
                codes = stage_codes(case.edition, value)
                concept = self._concepts.standard(codes, "Measurement", "T, N, M and stage groups")
                self._measure(
                    [case.case_id, part], person, case.stage_date, condition, concept, codes[0][1],
                    value_source_value=terms.stage_value(part, value)["text"],
                )  # fmt: skip
        if case.long_mm:
            self._measure(
                [case.case_id, "size"], person, case.stage_date, condition, self._concepts.fixed("tumor_size"),
                TERMS["tumor_size"]["text"], **self._quantity(case.long_mm, "mm"),
            )  # fmt: skip

    def _person(self, row: Any, day: object, what: str) -> int | None:
        """The row's person, unless it must be left out."""
        person = self._numbers.find("person", row.patient_id) if row.patient_id else None
        if person and day:
            return person
        why = "with no date" if person else "of those patients" if row.patient_id else "with no patient id"
        self._account.left_out[f"{what} {why}"] += 1
        return None

    def _condition(self, name: object, person: int, day: object, term: terms.Term, what: str, **rest: Any) -> int:
        codes = codes_of(term)
        return self._add(
            _CONDITION, [name], person_id=person, condition_start_date=day,
            condition_concept_id=self._concepts.standard(codes, "Condition", what),
            condition_type_concept_id=self._concepts.fixed("nlp"), **rest,
            condition_source_value=codes[0][1] if codes else term["text"],
            condition_source_concept_id=self._concepts.source(codes),
        )  # fmt: skip

    def _measure(
        self, names: list[Any], person: int | None, day: object, condition: int, concept: int, source: str, **rest: Any
    ) -> None:
        self._add(
            "measurement", names, person_id=person, measurement_concept_id=concept, measurement_date=day,
            measurement_type_concept_id=self._concepts.fixed("nlp"), measurement_source_value=source[:_SOURCE_VALUE],
            measurement_event_id=condition, meas_event_field_concept_id=self._concepts.fixed(f"{_CONDITION}_id"),
            **rest,
        )  # fmt: skip

    def _quantity(self, size: float, unit: str) -> dict[str, Any]:
        concept = self._concepts.fixed(unit) if unit in OMOP["concepts"] else 0
        return {"value_as_number": size, "unit_concept_id": concept, "unit_source_value": unit}

    def _add(self, table: str, names: list[Any], **row: Any) -> int:
        number = self._numbers.new(table, *names)
        self._write(table, {f"{table}_id": number, **row})
        return number


def _why_no_person(row: Any, year_of_birth: int | None) -> str | None:
    if not row.first_exam_date:
        return "with no dated exam"
    if not year_of_birth:
        return "with neither a birth date nor an age"
    if len(row.patient_id) > _SOURCE_VALUE:
        return f"whose id is longer than the {_SOURCE_VALUE} characters of person_source_value"
    return None
