import csv
from pathlib import Path

import psycopg2.errors
import pytest

from extractor.errors import CtregError
from extractor.standards.concepts import OMOP
from extractor.standards.numbering import numbering
from tests.analysis.cohort import staged
from tests.site import MARKER, cancer
from tests.standards import ward as scripted
from tests.standards.validators import OFFICIAL, create_cdm, load_omop, rows_in
from tests.standards.ward import exam, planted

# Invented ids, but for the published ones.
CONCEPTS = [
    (0, "None", "No matching concept", "Metadata", None),
    *((number, "Fixed", name, "Metadata", "S") for name, number in OMOP["concepts"].items()),
    (1, "ICD10CM", "C34.11", "Condition", None),
    (2, "SNOMED", "upper-lobe", "Condition", "S"),
    (3, "SNOMED", "93880001", "Condition", "S"),
    (4, "Cancer Modifier", "c-8th_AJCC/UICC-T1b", "Measurement", "S"),
    (5, "Cancer Modifier", "c-8th_AJCC/UICC-Stage-1A2", "Measurement", "S"),
    (6, "Cancer Modifier", "c-AJCC/UICC-T3", "Measurement", "S"),
    (7, "SNOMED", "103339001", "Meas Value", "S"),
    (8, "LOINC", "24627-2", "Procedure", "S"),
    (9, "Other", "C34.92", "Condition", "S"),
]
RELATIONSHIPS = [(1, 2, "Maps to", None), (1, 3, "Is a", None), (1, 0, "Maps to", "D")]


@pytest.fixture(scope="module")
def cdm(postgres) -> str:
    create_cdm(url := postgres.fresh_database("cdm"), CONCEPTS, RELATIONSHIPS)
    return url


def athena(folder: Path, concepts: list[tuple] = CONCEPTS) -> Path:
    tables = {
        "CONCEPT": [
            ("concept_name", "concept_id", "vocabulary_id", "concept_code", "domain_id", "standard_concept"),
            *(('"A name, with an open quote', *each) for each in concepts),
        ],
        "CONCEPT_RELATIONSHIP": [("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"), *RELATIONSHIPS],
    }
    folder.mkdir()
    for name, rows in tables.items():
        lines = ("\t".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)
        (folder / f"{name}.csv").write_text("".join(lines))
    return folder


def of_person(folder: Path, name: str, table: str, *columns: str) -> list[tuple]:
    (person,) = [each for each in rows_in(folder / "person.csv") if each["person_source_value"] == planted(name)]
    rows = [each for each in rows_in(folder / f"{table}.csv") if each["person_id"] == person["person_id"]]
    return [tuple(each[column] for column in columns) for each in rows]


def test_the_columns_are_the_official_ones_in_order():
    fields = rows_in(OFFICIAL / "omop" / "OMOP_CDMv5.4_Field_Level.csv")
    for table, columns in OMOP["columns"].items():
        assert columns == [each["cdmFieldName"].strip('"') for each in fields if each["cdmTableName"] == table]


@pytest.mark.parametrize("options", [["--with-text"], ["--deidentify"]], ids=str)
def test_exports_load_into_the_real_tables_with_their_keys_on(demo, ward, cdm, exported, options):
    folder = exported(demo, "omop", *options)
    counts = load_omop(cdm, folder)
    wanted = "SELECT count(*) FROM registry.patients UNION ALL SELECT count(*) FROM registry.exams"
    assert [(counts["person"],), (counts["procedure_occurrence"],)] == demo.rows(wanted)
    conditions = {row["condition_occurrence_id"] for row in rows_in(folder / "condition_occurrence.csv")}
    assert set() < {row["measurement_event_id"] for row in rows_in(folder / "measurement.csv")} <= conditions
    counts = load_omop(cdm, exported(ward, "omop", *options, "--vocabulary", cdm, "--vocabulary-schema", "vocabulary"))
    assert all(counts.values()) and ("note_nlp" in counts) == ("--with-text" in options)


@pytest.mark.parametrize(
    ("table", "column", "value", "error"),
    [
        ("measurement", "person_id", "1", psycopg2.errors.ForeignKeyViolation),
        ("condition_occurrence", "condition_concept_id", "404", psycopg2.errors.ForeignKeyViolation),
        ("measurement", "measurement_id", "1", psycopg2.errors.UniqueViolation),
        ("person", "year_of_birth", "", psycopg2.errors.NotNullViolation),
    ],
)
def test_a_broken_export_does_not_load(ward, cdm, exported, table, column, value, error):
    rows = rows_in(path := exported(ward, "omop") / f"{table}.csv")
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *((row | {column: value}).values() for row in rows)])
    with pytest.raises(error):
        load_omop(cdm, path.parent)


def test_concepts_come_from_the_sites_vocabulary(ward, cdm, exported, tmp_path):
    folder = exported(ward, "omop", "--vocabulary", athena(tmp_path / "athena"))
    columns = ("condition_concept_id", "condition_source_concept_id", "condition_status_concept_id")
    assert of_person(folder, "ana", "condition_occurrence", *columns)[0] == ("2", "1", "")
    assert of_person(folder, "ben", "condition_occurrence", *columns)[0] == ("3", "0", "32899")
    columns = ("measurement_concept_id", "value_source_value", "value_as_number", "measurement_date")
    assert of_person(folder, "ana", "measurement", *columns)[:7] == [
        ("4", "cT1b", "", "2020-06-01"), ("0", "cN0", "", "2020-06-01"), ("0", "cM0", "", "2020-06-01"),
        ("5", "IA2", "", "2020-06-01"), ("36768255", "", "14.0", "2020-06-01"),
        ("36769301", "present", "", "2021-03-01"),
        ("0", "", "9.0", "2020-03-01"),  # its concept is of another domain
    ]  # fmt: skip
    assert of_person(folder, "ben", "measurement", *columns)[0][:2] == ("6", "cT3")
    assert "Unmapped (5): T, N, M and stage groups, since the vocabulary has no standard concept" in exported.said
    same = exported(ward, "omop", "--vocabulary", cdm, "--vocabulary-schema", "vocabulary")
    assert [file.name for file in folder.iterdir() if file.read_bytes() != (same / file.name).read_bytes()] == []

    folder = exported(ward, "omop", "--vocabulary", athena(tmp_path / "small", [CONCEPTS[-2]]))
    assert of_person(folder, "ben", "person", "gender_concept_id") == [("0",)]
    assert "(1): uses of the concept 8507 (male), which the vocabulary lacks" in exported.said


def test_it_says_what_it_leaves_out(ward, exported):
    folder = exported(ward, "omop")
    columns = ("gender_concept_id", "year_of_birth", "month_of_birth")
    assert [of_person(folder, name, "person", *columns)[0] for name in ("ana", "ben")] == [
        ("8532", "1950", "6"), ("8507", "1964", ""),
    ]  # fmt: skip
    columns = ("observation_period_start_date", "observation_period_end_date")
    assert of_person(folder, "ana", "observation_period", *columns) == [("2020-03-01", "2022-01-05")]
    assert of_person(folder, "ana", "observation", "value_as_string") == [("4A",)]
    assert "C34" not in str(of_person(folder, "cy", "condition_occurrence", "condition_source_value"))
    assert {
        "Left out (1): patients with neither a birth date nor an age.", "Left out (1): patients with no dated exam.",
        "Left out (2): cancers of those patients.", "Left out (1): cancers with no patient id.",
        "Left out (1): cases that are ruled out.", "Left out (1): cases that are neither staged nor confirmed.",
        "Unmapped (2): cancers, since no --vocabulary was given.",
    } <= set(exported.said.splitlines())  # fmt: skip
    assert not (folder / "note.csv").exists()
    assert rows_in(exported(ward, "omop", "--with-text") / "note.csv")[0]["note_text"].endswith(MARKER)


def test_ids_outlast_new_reports(site, exported):
    def rows(folder: Path) -> set[str]:
        return {line for file in folder.iterdir() for line in file.read_text().splitlines()}

    before = rows(exported(scripted.fill(site), "omop"))
    site.add_all([exam("00", "aaron", "2019-01-01", cancer("RUL", 14), **staged("T1b N0 M0"), person={"age": 60})])
    site.run()
    assert before < rows(exported(site, "omop"))


def test_rows_whose_hashes_collide_get_numbers_of_their_own_and_keep_them():
    given = []
    for rows in (30, 50):
        with numbering(50) as numbers:
            given.append([numbers.new("row", each) for each in range(rows)])
            assert [numbers.find("row", each) for each in range(rows)] == given[-1]
            assert numbers.find("other", 0) is None
    assert sorted(given[1]) == list(range(1, 51)) and given[1][:30] == given[0]


def test_a_vocabulary_that_cannot_be_read_is_explained(ward, cdm, exported, tmp_path):
    def refusal(vocabulary: object) -> str:
        with pytest.raises(CtregError) as raised:
            exported(ward, "omop", "--vocabulary", vocabulary)
        return str(raised.value)

    assert "--vocabulary-schema names the schema" in refusal(cdm)
    assert "a folder that holds CONCEPT.csv" in refusal(tmp_path / "nothing")
    assert "has no CONCEPT.csv" in refusal(tmp_path)
    folder = athena(tmp_path / "empty", [CONCEPTS[0]])
    assert "none of the concepts" in refusal(folder)
    whole = (folder / "CONCEPT.csv").read_text()
    (folder / "CONCEPT.csv").write_text(whole + "cut\tshort")
    assert "CONCEPT.csv cannot be read" in refusal(folder)
    (folder / "CONCEPT.csv").write_text(whole.replace("\t0\t", "\t0.0\t"))
    assert "invalid value '0.0'" in refusal(folder)
    (folder / "CONCEPT.csv").write_text("id;name\n")
    assert "names no column concept_id" in refusal(folder)
