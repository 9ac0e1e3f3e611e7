"""The commands as a user runs them."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile

import pytest

from tests.site import ctreg

REPORT = "CT chest. MARKER. There is a 14 mm solid nodule in the right upper lobe."


def outcome(done) -> tuple[int, str, str]:
    return done.returncode, re.sub(r" in [\d.:]+( s)?\.\n\Z", "", done.stdout), done.stderr


def test_backfill_then_run_store_or_quarantine_every_report(site):
    site.add("r1", REPORT, exam_date="2023-05-01")
    site.add("r2", REPORT.replace("MARKER", "MARKER\0"), exam_date="2024-05-01")
    site.add("r3", None)
    urls = ["--source", site.source_url, "--registry", site.registry_url]
    done = ctreg("backfill", *urls, "--from", "2023-05-01", "--to", "2023-05-01")
    assert outcome(done) == (0, "Reports: 1 stored, 0 quarantined", "")
    done = ctreg("run", CTREG_SOURCE=site.source_url, CTREG_REGISTRY=site.registry_url)
    assert outcome(done) == (0, "Reports: 1 stored, 1 quarantined, 1 unchanged", "")
    assert site.sizes() == {"r1": 14, "r2": 14}

    quiet = ctreg("run", *urls, PYTHONPROFILEIMPORTTIME="1")
    assert quiet.stdout.startswith("Reports: 0 stored")
    imported = set(re.findall(r"\| +(\S+)$", quiet.stderr, re.MULTILINE))
    assert "sqlalchemy" in imported
    assert not imported & {"great_expectations", "onnxruntime", "extractor.runtime.pipeline", "torch"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run", "Give --source URL"),
        ("run --source {source} --registry sqlite:///x.db", "must be a postgresql:// URL"),
        ("run --source {source} --registry postgresql://me:SECRET@/x?host={folder}", "Cannot connect to the registry"),
        ("run --config {folder}/missing.toml", "missing.toml: No such file"),
        ("backfill --source {source}", "either --from and --to, or --outdated"),
        ("release", "Name the batches"),
        ("extract {folder}/missing.csv", "There is no file or folder"),
    ],
)
def test_a_job_that_cannot_be_done_is_one_line_and_a_failure(site, tmp_path, arguments, message):
    done = ctreg(*arguments.format(source=site.source_url, folder=tmp_path).split())
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(f"ctreg: .*{message}.*\n", done.stderr)
    assert "SECRET" not in done.stderr


def test_help_imports_nothing_heavy():
    done = ctreg("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "backfill" in done.stdout
    assert not re.findall(r"\| +(torch|onnxruntime|sqlalchemy|numpy|pydantic)$", done.stderr, re.MULTILINE)


def test_the_demo_can_be_run_again_and_its_advice_works():
    home = tempfile.mkdtemp(dir="/tmp")
    os.chmod(home, 0o755)
    try:
        first, second = (ctreg("demo", CTREG_HOME=home) for _ in range(2))
        assert (first.returncode, second.stdout) == (0, first.stdout)
        advice = dict(re.findall(r"^(Connect|Load again): +(.*)$", first.stdout, re.MULTILINE))
        count = [*shlex.split(advice["Connect"]), "-Atc", "SELECT count(*) FROM registry.reports"]
        assert int(subprocess.check_output(count)) > 300
        assert ctreg(*shlex.split(advice["Load again"])[1:]).stdout.startswith("Reports: 0 stored")
    finally:
        stopped = ctreg("demo", "--stop", CTREG_HOME=home)
        shutil.rmtree(home)
    assert stopped.returncode == 0
