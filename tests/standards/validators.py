"""Other people's checks of each standard, and reading an export back."""

import csv
import hashlib
import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

from lxml import etree
from omop_cdm.constants import CDM_SCHEMA, VOCAB_SCHEMA
from omop_cdm.regular.cdm54 import Base
from sqlalchemy import NullPool, create_engine, text

from extractor.databases import parse_url
from extractor.standards.concepts import OMOP

ROOT = Path(__file__).parents[2]
OFFICIAL = Path(__file__).with_name("official")
_NAACCR_TYPES = {"digits": r"\d+", "date": r"(18|19|20)\d\d((0[1-9]|1[012])(0[1-9]|[12]\d|3[01])?)?", "text": r"(?s).+"}


def resources_in(folder: Path) -> list[dict]:
    return [json.loads(line) for file in sorted(folder.glob("*.ndjson")) for line in file.read_bytes().splitlines()]


def fhir_faults(resources: list[dict]) -> list[list[str]]:
    """For each resource. One with the same members and codes as an earlier one is not checked again."""

    def shape(resource: dict) -> str:
        return re.sub(
            r'"(id|reference|value|data|text|\w+Date(Time)?)": ("(\\.|[^"])*"|[\d.]+)', r"\1", json.dumps(resource)
        )

    distinct = {shape(each): each for each in reversed(resources)}
    command = [sys.executable, "-P", Path(__file__).with_name("validate_fhir.py"), OFFICIAL / "mcode"]
    environment = os.environ | {"PYTHONPATH": str(_fhir_validator())}
    done = subprocess.run(
        command, input=json.dumps([*distinct.values()]), env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    found = dict(zip(distinct, json.loads(done.stdout), strict=True))
    return [found[shape(each)] for each in resources]


def _fhir_validator() -> Path:
    pins = ROOT / "requirements" / "fhir-validator.txt"
    folder = (
        ROOT / "build" / f"fhir-validator-{hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:8]}"
    )
    if not (folder / ".ready").exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--upgrade"]
        subprocess.run([*install, "--target", folder, "--requirement", pins], check=True)
        (folder / ".ready").touch()
    return folder


def rows_in(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


def cdm_engine(url: str):
    engine = create_engine(parse_url(url, "test"), poolclass=NullPool)
    return engine.execution_options(schema_translate_map={CDM_SCHEMA: "public", VOCAB_SCHEMA: "vocabulary"})


def create_cdm(url: str, concepts: list[tuple], relationships: list[tuple]) -> None:
    """The real tables. Only while the vocabulary is seeded are the keys off, since its tables refer to each other."""
    with cdm_engine(url).begin() as connection:
        connection.execute(text("CREATE SCHEMA vocabulary; SET LOCAL session_replication_role = replica"))
        Base.metadata.create_all(connection, checkfirst=False)
        always = "'1970-01-01', '2099-12-31'"
        connection.exec_driver_sql(
            "INSERT INTO vocabulary.concept (concept_id, vocabulary_id, concept_code, domain_id, standard_concept, "
            "concept_name, concept_class_id, valid_start_date, valid_end_date) "
            f"VALUES (%s, %s, %s, %s, %s, '', '', {always})",
            concepts,
        )
        connection.exec_driver_sql(
            "INSERT INTO vocabulary.concept_relationship (concept_id_1, concept_id_2, relationship_id, invalid_reason, "
            f"valid_start_date, valid_end_date) VALUES (%s, %s, %s, %s, {always})",
            relationships,
        )


def load_omop(url: str, folder: Path) -> dict[str, int]:
    """Each table's count of rows, loaded by position with every key on. It keeps nothing."""
    counts = {}
    with cdm_engine(url).connect() as connection, connection.connection.cursor() as cursor:
        for table in OMOP["columns"]:
            if (file := folder / f"{table}.csv").exists():
                with file.open("rb") as opened:
                    names = '", "'.join(opened.readline().decode().strip().split(","))
                    cursor.copy_expert(f'COPY {table} ("{names}") FROM STDIN (FORMAT csv)', opened)
                counts[table] = cursor.rowcount
    return counts


def naaccr_faults(xml: bytes) -> list[str]:
    """By the XSD, which checks only the structure, and then by the dictionary."""
    document = etree.fromstring(xml)
    schema = etree.XMLSchema(file=str(OFFICIAL / "naaccr" / "naaccr_data_1.8.xsd"))
    faults = [] if schema.validate(document) else [error.message for error in schema.error_log]
    for item in document.iter("{*}Item"):
        name, parent = item.get("naaccrId"), item.getparent()
        if (rule := _naaccr_items().get(name)) is None:
            faults.append(f"{name} is unknown")
            continue
        kind, length = rule.get("dataType", "text"), int(rule.get("length"))
        checks = {
            "is misplaced": etree.QName(parent).localname == rule.get("parentXmlElement"),
            "is repeated": len(parent.findall(f"{{*}}Item[@naaccrId='{name}']")) == 1,
            "is not for this record type": document.get("recordType", "A") in rule.get("recordTypes"),
            "has the wrong length": len(item.text) == length if kind == "digits" else len(item.text) <= length,
            f"is not {kind}": re.fullmatch(_NAACCR_TYPES[kind], item.text),
        }
        faults += [f"{name} {fault}" for fault, holds in checks.items() if not holds]
    return faults


@cache
def _naaccr_items() -> dict:
    dictionary = etree.parse(OFFICIAL / "naaccr" / "naaccr-dictionary-260.xml")
    return {each.get("naaccrId"): each for each in dictionary.iter("{*}ItemDef")}
