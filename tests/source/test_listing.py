"""The listing's short cuts give what reading a row cell by cell gives."""

from datetime import UTC, timedelta, timezone

from hypothesis import example, given, settings
from hypothesis import strategies as st

from extractor.source.fields import field_value, is_placeholder
from extractor.source.listing import NO_ID, page_of, read_key
from extractor.source.versions import comparable
from extractor.training.unlabelled import source_reports

TEXTS = st.text('a7 结\t\u3000\0\ud800\\"', max_size=4) | st.just("x" * 300)
OTHERS = st.none() | st.integers() | st.uuids() | st.binary(max_size=2) | st.decimals(0, 99, places=2)
IDS = st.one_of(st.lists(kind, min_size=1, max_size=4) for kind in (TEXTS, st.integers(), TEXTS | OTHERS))
ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=8))])
MOMENTS = st.datetimes(timezones=ZONES).filter(lambda moment: 1 < moment.year < 9999)
TIMES = st.none() | MOMENTS | MOMENTS.map(str) | st.dates() | TEXTS


@settings(derandomize=True, deadline=None, database=None)
@given(IDS, TIMES)
@example(["a ", " ", "a"], None)
def test_a_page_is_its_rows_read_one_by_one(ids, time):
    page = page_of([(cell, time, None, time, cell) for cell in ids], None, with_exams=True)
    assert list(page.report_id) == [field_value("report_id", cell) or NO_ID for cell in ids]
    keys = zip(page.report_id, page.key, strict=True)
    assert [report_id if key is None else read_key(key) for report_id, key in keys] == ids
    assert set(page.updated_at) == {comparable(field_value("updated_at", time))}
    assert set(page.exam_date) == {field_value("exam_date", time)}
    accessions = [field_value("accession", cell) for cell in ids]
    assert page.accession == [None if is_placeholder(each or "") else each for each in accessions]


def test_every_listed_report_can_be_fetched_by_its_keys(site):
    for report_id in ("plain", " padded "):
        site.add(report_id)
    assert [report.report_id for report in source_reports(site.settings.source)] == ["padded", "plain"]
