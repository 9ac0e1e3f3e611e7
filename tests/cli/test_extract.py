import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

CTREG = Path(sys.executable).with_name("ctreg")
REPORTS = [
    {"report_id": "../a", "text": "右肺上叶肿块，约42mm，考虑肺癌。\r\n隆突下淋巴结肿大。"},
    {"report_id": 7, "text": ""},
]


@pytest.fixture
def reports(tmp_path):
    path = tmp_path / "reports.jsonl"
    path.write_text("".join(json.dumps(report) + "\n" for report in REPORTS))
    return path


def ctreg(*arguments):
    return subprocess.run([CTREG, *map(str, arguments)], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(("edition", "n"), [(8, "N2"), (9, "N2a")])
def test_extract_writes_a_record_a_line(reports, edition, n):
    result = ctreg("extract", reports, "--edition", edition)
    first, second = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, first["stage"]["t"], first["stage"]["n"]) == (0, "T2b", n)
    assert (second["report_id"], second["status"]) == ("7", "quarantined")
    assert re.fullmatch(r"Reports: 1 ok[^,]*, 1 quarantined \(1 empty\) in .*\.\n", result.stderr)


def test_tag_gives_the_same_lines_with_any_number_of_workers(tmp_path):
    path = tmp_path / "reports.csv"
    path.write_text("A,B\n" + "".join(f"{mm},A {mm} mm nodule in the lingula.{' ' * 9000}\n" for mm in range(1, 21)))
    one, two = (ctreg("tag", path, "--column", "report_id=A", "--column", "text=B", "--workers", n) for n in (1, 2))
    assert one.stdout == two.stdout and two.stderr.startswith("Reports: 20 ok")
    assert [json.loads(line)["report_id"] for line in two.stdout.splitlines()] == [*map(str, range(1, 21))]


def test_extract_imports_neither_torch_nor_other_formats(reports):
    code = (
        "import sys; from extractor.cli import app; app(sys.argv[1:], standalone_mode=False); print(sys.modules.keys())"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, "extract", reports, "--device", "cpu"], capture_output=True, check=True
    )
    assert b"'onnxruntime'" in result.stdout
    assert not re.findall(rb"'(?:torch|pandas|pyarrow|openpyxl)'", result.stdout)


def test_an_unreadable_input_gives_one_line_and_spares_the_old_output(tmp_path):
    (output := tmp_path / "out.jsonl").write_text("earlier")
    result = ctreg("extract", tmp_path / "missing.jsonl", "-o", output)
    assert (result.returncode, len(result.stderr.splitlines()), output.read_text()) == (1, 1, "earlier")


@pytest.mark.parametrize("command", [["extract"], ["tag", "--format", "brat"]])
def test_a_job_that_fails_midway_leaves_no_part_of_its_output(tmp_path, command):
    rows = "".join(f"{number},A nodule.{' ' * 40_000}\n" for number in range(8))
    (source := tmp_path / "in.csv").write_text(f'report_id,text\n{rows}9,"never closed')
    (folder := tmp_path / "out").mkdir()
    (earlier := folder / "out.jsonl").write_text("earlier")
    result = ctreg(*command, source, "--workers", 1, "-o", folder if "brat" in command else earlier)
    assert (result.returncode, list(folder.iterdir()), earlier.read_text()) == (1, [earlier], "earlier")


def test_an_output_keeps_its_link_and_its_mode_and_may_be_a_device(reports, tmp_path):
    (private := tmp_path / "private.jsonl").touch(0o600)
    (link := tmp_path / "link.jsonl").symlink_to(private)
    ctreg("extract", reports, "-o", link)
    assert link.is_symlink() and private.stat().st_mode & 0o777 == 0o600
    assert ctreg("extract", reports, "-o", "/dev/stdout").stdout == private.read_text() != ""


@pytest.mark.parametrize("as_folder", [False, True])
def test_the_input_is_never_overwritten(reports, as_folder):
    before = reports.read_bytes()
    result = ctreg("extract", reports.parent if as_folder else reports, "-o", reports)
    assert (result.returncode, reports.read_bytes()) == (1, before)


def test_json_lines_are_not_written_under_a_spreadsheets_name(reports, tmp_path):
    assert "The output is JSON lines" in ctreg("extract", reports, "-o", tmp_path / "out.xlsx").stderr
    assert not (tmp_path / "out.xlsx").exists()


def test_tag_gives_spans_of_the_text_as_it_came(reports):
    row = json.loads(ctreg("tag", reports).stdout.splitlines()[0])
    found = {(entity["label"], row["text"][slice(*entity["spans"][0])]) for entity in row["entities"]}
    assert row["text"] == REPORTS[0]["text"]
    assert {("Location", "隆突下"), ("Size", "42mm"), ("Uncertainty", "考虑")} <= found


def test_brat_files_stay_in_their_folder_and_agree_with_their_text(reports, tmp_path):
    ctreg("tag", reports, "--format", "brat", "-o", tmp_path / "brat")
    text = (tmp_path / "brat" / "%2E.%2Fa.txt").read_bytes().decode()
    lines = [line.split("\t") for line in (tmp_path / "brat" / "%2E.%2Fa.ann").read_text("utf-8").splitlines()]
    spans = [(where.split()[1:], words) for name, where, *words in lines if name[0] == "T"]
    assert spans and all([text[int(start) : int(end)]] == words for (start, end), words in spans)
    (corrected := tmp_path / "brat" / "%2E.%2Fa.ann").write_text("corrected")
    again = ctreg("tag", reports, "--format", "brat", "-o", tmp_path / "brat")
    assert (again.returncode, corrected.read_text()) == (1, "corrected")
