import pytest

from extractor.errors import ConfigError
from extractor.registry.connection import open_registry
from extractor.standards.export import Options, export_standard
from tests.standards import ward as scripted
from tests.standards.validators import naaccr_faults, resources_in

STANDARDS = ("fhir", "omop", "naaccr")


def contents(folder) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_analyst_gets_what_the_owner_does_but_no_text(ward, exported):
    ward.rows("CREATE ROLE exporter LOGIN IN ROLE ctreg_analyst")
    analyst = ward.registry_url.replace("ctreg@", "exporter@")
    for options in [*([each] for each in STANDARDS), ["csv", "--deidentify"], ["omop", "--deidentify"]]:
        assert contents(exported(analyst, *options)) == contents(exported(ward, *options))
    for standard in STANDARDS:
        with pytest.raises(ConfigError, match="only the registry's owner reads report text"):
            exported(analyst, standard, "--with-text")


def test_an_export_is_of_one_moment_whatever_is_committed_meanwhile(site, exported, tmp_path):
    before = contents(exported(scripted.fill(site), "fhir"))
    export_standard(
        site.registry_url, tmp_path / "out", "fhir", Options(), lambda _: site.rows("DELETE FROM registry.cases")
    )
    assert contents(tmp_path / "out") == before != contents(exported(site, "fhir"))


def test_an_empty_registry_replaces_an_earlier_export(site, ward, exported):
    with open_registry(site.registry_url):
        pass
    assert resources_in(exported(site, "fhir", into=exported(ward, "fhir"))) == []
    assert {text.count(b"\n") for text in contents(exported(site, "omop", into=exported(ward, "omop"))).values()} == {1}
    assert naaccr_faults((exported(site, "naaccr") / "leads.xml").read_bytes()) == []


@pytest.mark.parametrize("standard", ["fhir", "omop"])
def test_a_folder_with_report_text_takes_no_export_without(ward, exported, standard):
    with pytest.raises(ConfigError, match="holds report text from an earlier export"):
        exported(ward, standard, into=exported(ward, standard, "--with-text"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("naaccr --deidentify", "other than naaccr"),
        ("fhir --deidentify --with-text", "without --with-text"),
        ("csv --deidentify --table runs", "runs cannot be de-identified"),
        ("csv --deidentify --key-file nowhere", "There is no key file nowhere"),
        ("csv --key-file key", "only with --deidentify"),
        ("omop --table tumors", "only with --format csv"),
        ("fhir --vocabulary athena", "only with --format omop"),
        ("fhir --patient-system mrn", "takes a URI"),
        ("naaccr --facility general", "up to 10 digits"),
        ("naaccr -o leads.xml", "fills a folder"),
    ],
)
def test_a_mistaken_request_is_explained(ward, exported, tmp_path, options, message):
    with pytest.raises(ConfigError, match=message):
        exported(ward, *options.split())
    assert not list(tmp_path.glob("out*"))
