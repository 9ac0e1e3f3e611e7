from datetime import date, datetime
from decimal import Decimal

import pytest

from extractor.source.fields import to_report
from extractor.source.report import Report
from extractor.source.rows import Row, row_report


def read(date_order=None, **fields) -> Report:
    return to_report({"report_id": "r1", "text": "Text.", **fields}, "here", date_order)


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14", "2024/3/14", "2024.03.14 8:05", "2024年3月14日", "２０２４－０３－１４",
        "20240314", 20240314, 20240314.0, "20240314233000", "202403142330-0800",
        "2024-03-14T23:30:00-08:00", "2024-03-14 23:30:00 UTC", "14/03/2024", "3/14/2024 11:30 PM",
        "14.03.2024", "14-Mar-2024", "March 14, 2024", "14 de marzo de 2024",
        "3/14/24", "14-MAR-24", "14MAR2024:08:05:00", "Thursday, March 14th, 2024", "14 March, 2024",
        "jueves, 14 de marzo de 2024", "2024年3月14日 星期四", "2024/3/14 下午 3:05:00", "2024年03月14日 08时05分",
        datetime(2024, 3, 14, 23), date(2024, 3, 14),
    ],
)  # fmt: skip
def test_spellings_of_a_date(written):
    assert read(exam_date=written) == Report("r1", "Text.", exam_date=date(2024, 3, 14))


def test_an_ambiguous_date_needs_an_order():
    assert read(exam_date="01/02/2024").fault.startswith("ambiguous_date:")
    assert read("dmy", exam_date="01/02/2024").exam_date == date(2024, 2, 1)
    assert read("mdy", exam_date="01/02/2024").exam_date == date(2024, 1, 2)


def test_a_two_digit_year_may_stand_at_either_end():
    assert read(exam_date="14/03/24").fault.startswith("ambiguous_date:")
    assert read("dmy", exam_date="14/03/24").exam_date == date(2024, 3, 14)
    assert read("ymd", exam_date="14/03/24").exam_date == date(2014, 3, 24)
    assert read(exam_date="25/12/99").exam_date == date(1999, 12, 25)


@pytest.mark.parametrize(
    ("field", "word", "code"),
    [("language", "Español", "es"), ("language", "中文", "zh"), ("indication", "Estadificacion", "staging")],
)
def test_words_for_a_code(field, word, code):
    assert getattr(read(**{field: word}), field) == code


def test_an_unknown_patient_is_nobody_but_an_unknown_status_is_the_sites_to_map():
    assert read(patient_id="Unknown", report_status="Unknown") == Report("r1", "Text.", report_status="unknown")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("exam_date", "2024-02-30"),
        ("exam_date", 45365),
        ("text", [1]),
    ],
)
def test_an_unreadable_field_is_a_fault_that_names_it(field, value):
    assert read(**{field: value}).fault.startswith(f"bad_{field}:")


@pytest.mark.parametrize("null", [None, "", " ", "NULL", "N/A", float("nan")])
def test_spellings_of_nothing(null):
    assert read(patient_id=null, exam_date=null, age=null, accession=null) == Report("r1", "Text.")


@pytest.mark.parametrize(
    ("given", "expected"), [(" 007 ", "007"), (0, "0"), (17.0, "17"), (Decimal("17.00"), "17"), ("NA", "NA")]
)
def test_ids_are_text(given, expected):
    assert read(report_id=given).report_id == expected


def test_column_names_in_any_case_and_text_exactly_as_it_came():
    row = {"Report ID": 1, "TEXT": " a\r\nb ", "PatientId": "p", "Language": "zh-CN", "AGE": "067Y", "fault": "x"}
    assert to_report(row, "here") == Report("1", " a\r\nb ", patient_id="p", language="zh", age=67)


@pytest.mark.parametrize(("given", "expected"), [(" Screening", "screening"), ("Cough for a month. " * 20, None)])
def test_a_free_text_indication_is_left_to_be_inferred(given, expected):
    assert read(indication=given) == Report("r1", "Text.", indication=expected)


@pytest.mark.parametrize(
    ("written", "years"),
    [
        ("90+", 90), (">89", 90), (">=90", 90), ("≥ 90", 90), ("90岁以上", 90), ("071Y", 71), ("71 y.o.", 71),
        ("018M", 1), ("010D", 0), ("67M", None), (999, None), (-1, None), ("old", None),
    ],
)  # fmt: skip
def test_an_age_is_read_or_null_and_costs_the_report_nothing(written, years):
    assert read(age=written) == Report("r1", "Text.", age=years)


@pytest.mark.parametrize("field", ["exam_date", "birth_date", "death_date"])
@pytest.mark.parametrize("written", ["1900-01-01", "1899-12-30", date(1, 1, 1), "9999-12-31", "2204-03-14"])
def test_a_date_that_cannot_be_true_is_null(field, written):
    assert read(**{field: written}) == Report("r1", "Text.")


def test_unreadable_details_of_the_patient_are_null():
    assert read(birth_date="01/02/1950", sex="U", death_date="soon", procedure=[1]) == Report("r1", "Text.")


def test_the_age_follows_from_the_birth_date_unless_it_is_given():
    dates = {"birth_date": "1950-03-15", "exam_date": "2024-03-14"}
    assert (read(**dates).age, read(**dates, age=70).age) == (73, 70)
    assert read(birth_date="2024-03-15", exam_date="2024-03-14") == read(exam_date="2024-03-14")


@pytest.mark.parametrize(
    ("word", "sex"), [("F", "female"), ("男", "male"), ("Varón", "male"), (2, "female"), (0, None)]
)
def test_words_for_a_sex(word, sex):
    assert read(sex=word).sex == sex


def test_a_birth_date_is_a_spreadsheet_s_number_where_the_exam_date_is():
    rows = [Row("here", {"exam_date": day, "birth_date": "18437"}) for day in ("45365", "2024-03-14")]
    assert [row_report(row, None).birth_date for row in rows] == [date(1950, 6, 23), None]


@pytest.mark.parametrize(
    ("written", "others", "year"),
    [
        ("14/03/52", {}, 1952),
        ("14-MAR-52", {"exam_date": "2024-03-01"}, 1952),
        ("14-MAR-24", {"exam_date": "2024-03-01"}, 1924),
        ("14-MAR-05", {"exam_date": "2024-03-01"}, 2005),
        ("14-MAR-20", {"exam_date": "2024-03-01", "age": "90+"}, 1920),
        ("14-MAR-20", {"exam_date": "2024-03-01", "age": 3}, 2020),
        ("14-MAR-20", {"exam_date": "2024-03-01"}, None),
        ("14/03/29", {"exam_date": "2024-03-01"}, None),
    ],
)
def test_a_birth_year_of_two_digits_gets_the_century_that_fits(written, others, year):
    report = to_report({"report_id": "r1", "birth_date": written, **others}, "row 1")
    assert report.birth_date == (year and date(year, 3, 14))
