import json
import os
import shutil
import threading
from datetime import date
from itertools import count

import pytest

from extractor.errors import ConfigError, RefusedError
from extractor.loading import folder_source, jobs, remedies
from extractor.registry import inbox
from extractor.registry.plan import Scope
from extractor.source import drop_folder
from tests.site import ctreg, sized
from tests.source.senders import MASS, diagnostic_report, header, message, ndjson, obr, obx, oru, patient, pid, zipped


@pytest.fixture
def folder(site, tmp_path):
    (folder := tmp_path / "drop").mkdir()
    site.source_url = str(folder)
    return folder


@pytest.fixture
def drop(folder):
    """Each file is a minute later than the last, and long settled."""
    times = count(1_711_000_000, 60)

    def drop(name: str, content: str | bytes) -> None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(folder / name, (moment := next(times), moment))

    return drop


def sent(long_mm: float, hour: int, report_id="r1", **order: str) -> str:
    return oru(report_id, sized(long_mm), sent=f"20240315{hour:02}0000", **order)


def texts(site) -> dict[str, str]:
    return dict(site.rows("SELECT report_id, text FROM registry.source_reports"))


def codes(site) -> dict[str, str]:
    return dict(site.rows("SELECT report_id, code FROM registry.quarantine"))


def test_any_files_are_loaded_and_none_is_read_twice(site, drop, monkeypatch):
    drop("a.hl7", sent(10, 9))
    drop("b.csv", "报告号,报告内容,报告状态\nr2,Clear.,已审核\n")
    drop("c.zip", zipped({"r3.txt": "Clear.", "d.json": json.dumps(diagnostic_report("r4"))}))
    assert site.run().stored == 4
    assert site.statuses() == dict.fromkeys(["r1", "r2", "c/r3", "r4"], "ok")

    monkeypatch.setattr(drop_folder, "read_in_folder", None)
    site.extractor.seen.clear()
    assert site.run().stored == 0 and not site.extractor.seen


def test_a_resend_replaces_its_report_and_an_old_version_never_comes_back(site, folder, drop):
    drop("1.hl7", sent(10, 9))
    site.run()
    drop("2.hl7", sent(12, 10, status="C"))
    site.run()
    assert site.sizes() == {"r1": 12}

    (folder / "2.hl7").unlink()
    drop("replayed.hl7", sent(10, 9) + sent(8, 11, status="P") + message(header(), pid(), obr(status="I")))
    site.run(full=True)
    assert site.sizes() == {"r1": 12}

    drop("3.hl7", sent(12, 10, patient="p2"))  # a change that leaves the time as it was
    site.run()
    assert site.rows("SELECT patient_id FROM registry.reports") == [("p2",)]


def test_a_file_without_times_is_as_new_as_its_writing(site, drop):
    for name, text in (("b.csv", "Clear lungs."), ("a.csv", "Normal lungs.")):
        drop(name, f"report_id,text\nr1,{text}\n")
    site.run()
    assert texts(site) == {"r1": "Normal lungs."}


def test_texts_that_share_an_id_in_one_file_and_have_no_time_are_quarantined(site, drop):
    drop("a.csv", "report_id,text\nr1,A mass.\nr1,No nodes.\nr1,A mass.\nr2,Clear.\nr2,Clear.\n")
    site.run()
    assert (codes(site), site.statuses()["r2"]) == ({"r1": "duplicate_id"}, "ok")


def test_an_addendum_joins_and_a_cancellation_takes_away_a_report_that_is_archived(site, folder, drop):
    drop("1.hl7", oru(signed="20240315090000", sent="20240315090000+0800"))
    site.run()
    (folder / "1.hl7").unlink()
    for name in ("2.hl7", "again.hl7"):
        drop(name, message(header(sent="20240315100000+0800"), pid(), obr(), obx("It is in the left lung.", "&ADT")))
        site.run()
    assert texts(site) == {"r1": f"{MASS}\n\nAddendum:\nIt is in the left lung."}
    drop("3.hl7", message(header(sent="20240315110000+0800"), pid(), obr(status="X")))
    site.run()
    assert site.statuses() == {"r1": "cancelled"}


def test_archiving_deletes_nothing_and_repeats_nothing(site, folder, drop):
    drop("many.hl7", "".join(sent(10, 9, f"r{number}") for number in range(15)))
    drop("one.txt", "Clear.")
    site.run()
    before = site.snapshot()
    (folder / "done").mkdir()
    (folder / "one.txt").rename(folder / "done" / "one.txt")
    (folder / "many.hl7").unlink()
    site.run()
    site.config = {"date_order": "dmy"}  # so that what is still there is read again
    site.run(allow_deletions=True)
    assert site.snapshot() == before


def test_a_file_that_is_still_being_written_waits(site, folder, caplog):
    site.config = {"settle_seconds": 1}
    done = threading.Event()

    def write() -> None:
        with (folder / "growing.hl7").open("ab", buffering=0) as stream:
            while stream.write(oru().encode()) and not done.wait(0.05):
                pass

    (writer := threading.Thread(target=write)).start()
    (folder / "paused.hl7").write_text(oru("r2") + oru("r3")[:-30])
    (folder / "whole.hl7").write_text(oru("r4"))
    (folder / "next.hl7.part").write_text(oru("r5"))
    try:
        site.run()
    finally:
        done.set()
        writer.join()
    assert site.statuses() == {"r4": "ok"}
    assert "growing.hl7 is still being written" in caplog.text and "paused.hl7 may still be" in caplog.text

    (folder / "paused.hl7").write_text(oru("r2") + oru("r3"))
    site.run()
    assert site.statuses() == dict.fromkeys(["r1", "r2", "r3", "r4"], "ok")


def test_what_is_broken_is_quarantined_until_it_is_mended(site, drop):
    drop("a.zip", zipped({"a.hl7": oru()})[:-9])
    drop("b.jsonl", "{cut\n" * 12 + ndjson({"report_id": "r2", "text": "Clear."}))
    site.run()
    assert codes(site) == {"a.zip": "bad_file"} | {f"b.jsonl:{line}": "bad_row" for line in range(1, 13)}
    assert site.run().quarantined == 0

    drop("a.zip", zipped({"a.hl7": oru()}))
    drop("b.jsonl", ndjson({"report_id": "r3", "text": "Clear."}))
    site.run()
    assert site.statuses() == dict.fromkeys(["r1", "r2", "r3"], "ok")


def test_a_patient_may_come_in_an_earlier_or_a_later_export(site, folder, drop):
    drop("1.ndjson", ndjson(diagnostic_report("r1")))
    site.run()
    drop("Patient.ndjson", ndjson(patient()))
    site.run()
    (folder / "Patient.ndjson").unlink()
    drop("2.ndjson", ndjson(diagnostic_report("r2")))
    site.run()
    rows = site.rows("SELECT patient_id, age, birth_date, sex FROM registry.source_reports")
    assert rows == [("p1", 66, date(1957, 6, 2), "female")] * 2


def test_a_text_may_come_after_its_report(site, drop):
    drop("1.ndjson", ndjson(diagnostic_report(presentedForm=None, result=[{"reference": "Observation/1"}])))
    site.run()
    assert codes(site) == {"r1": "text_elsewhere"}
    drop("2.ndjson", ndjson({"resourceType": "Observation", "id": "1", "valueString": MASS}))
    site.run()
    assert (texts(site), site.statuses()) == ({"r1": MASS}, {"r1": "ok"})


def test_a_sites_settings_apply_and_mend_what_is_still_in_the_folder(site, drop):
    drop("a.hl7", oru(status="A"))
    drop("b.csv", "report_id,text,report_status,sex\nr2,Clear.,DICT,M\n")
    site.run()
    assert codes(site) == {"r2": "unknown_status"}
    site.config = {"statuses": {"final": ["A", "dict"]}, "columns": {"accession": "OBR-2"}, "m_is_female": True}
    site.run()
    assert site.rows("SELECT report_status, accession, sex FROM registry.source_reports ORDER BY report_id") == [
        ("final", "order9", "female"),
        ("final", None, "female"),
    ]


def test_a_resend_that_has_lost_its_text_is_held_and_read_again_though_archived(site, folder, drop):
    drop("1.hl7", sent(10, 9))
    site.run()
    drop("2.hl7", oru(text=""))
    for _ in range(2):
        with pytest.raises(RefusedError, match="held back"):
            site.run()
        (folder / "2.hl7").unlink(missing_ok=True)
        remedies.discard(site.registry_url)
    assert site.sizes() == {"r1": 10}


def test_a_job_that_dies_within_a_file_loses_nothing(site, drop, monkeypatch):
    drop("a.hl7", "".join(sent(10, 9, f"r{number}") for number in range(5)))
    monkeypatch.setattr(folder_source, "_REPORTS_AT_ONCE", 2)
    calls, put = count(), inbox.put_versions

    def dying(*given) -> None:
        if next(calls) == 1:
            raise KeyboardInterrupt
        put(*given)

    monkeypatch.setattr(inbox, "put_versions", dying)
    with pytest.raises(KeyboardInterrupt):
        site.run()
    assert site.run().stored == 5


def test_workers_need_no_access_to_the_folder(site, folder, drop):
    drop("a.hl7", sent(10, 9) + sent(12, 9, "r2"))
    run_id, shares = jobs.start(site.settings, site.extractor, Scope(), jobs.Options(batch_size=1))
    shutil.rmtree(folder)
    for share in range(shares):
        jobs.work(site.settings, site.extractor, run_id, jobs.STEPS, share, shares)
    assert jobs.finish(site.settings, run_id).stored == 2
    with pytest.raises(ConfigError, match="not a folder"):
        site.run()


def test_a_backfill_takes_its_dates_and_a_run_the_rest(site, drop):
    drop("a.hl7", sent(10, 9) + sent(12, 9, "r2", f7="20230101"))
    site.backfill("2023-01-01", "2023-12-31")
    assert site.sizes() == {"r2": 12}
    site.run()
    assert site.sizes() == {"r1": 10, "r2": 12}


def test_a_registry_moves_from_a_database_to_a_folder_only_when_told_and_keeps_its_reports(site, tmp_path):
    site.add("old")
    site.run()
    (tmp_path / "drop").mkdir()
    site.source_url = str(tmp_path / "drop")
    with pytest.raises(RefusedError, match="not from the folder"):
        site.run()
    site.run(rebind=True)
    assert site.statuses() == {"old": "ok"}


def test_what_a_wrong_folder_delivered_is_forgotten_if_nothing_was_loaded(site, folder, drop):
    drop("a.hl7", oru())
    site.backfill("2001-01-01", "2001-01-02")
    (folder / "right").mkdir()
    site.source_url = str(folder / "right")
    assert site.run().stored == 0


def test_the_command_loads_a_file_that_was_dropped_a_moment_ago(site, folder):
    (folder / "a.txt").write_text(oru() + oru("r2", "The lungs are clear.", "p2"))
    done = ctreg("run", "--source", str(folder), "--registry", site.registry_url)
    assert done.stdout.startswith("Reports: 2 stored"), done.stderr
    assert site.sizes() == {"r1": 42}


def test_a_file_that_cannot_be_read_leaves_quarantine_when_it_leaves_the_folder(site, folder, drop):
    for name in ("a.zip", "b.docx", "moved.zip"):
        drop(name, zipped({name: oru()})[:-9])
    drop("rows.jsonl", "{cut\n" + ndjson({"report_id": "r2", "text": "Clear."}))
    site.run()
    assert codes(site).keys() == {"a.zip", "b", "moved.zip", "rows.jsonl:1"}

    for name in ("a.zip", "b.docx", "rows.jsonl"):
        (folder / name).unlink()
    (folder / "done").mkdir()
    (folder / "moved.zip").rename(folder / "done" / "moved.zip")
    site.run()
    assert (codes(site).keys(), site.statuses()["r2"]) == ({"moved.zip", "rows.jsonl:1"}, "ok")


def test_an_addendum_that_is_cut_short_costs_its_archived_report_nothing(site, folder, drop):
    drop("1.hl7", oru(sent="20240315090000"))
    site.run()
    (folder / "1.hl7").unlink()
    addendum = message(header(sent="20240315100000"), pid(), obr(), obx("It is in the left lung.", "&ADT"))
    drop("2.hl7", addendum[:-15])
    site.run()
    assert site.statuses() == {"r1": "ok", "2.hl7:r1": "quarantined"}
    drop("2.hl7", addendum)
    site.run()
    assert (texts(site), codes(site)) == ({"r1": f"{MASS}\n\nAddendum:\nIt is in the left lung."}, {})
