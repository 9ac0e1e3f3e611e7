"""The FHIR export: a file of resources for each type, one resource a line."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from extractor.standards.account import Account
from extractor.standards.mcode import Resource, Resources
from extractor.standards.reading import Reading

TYPES = ("Patient", "Condition", "BodyStructure", "Observation")
WITH_TEXT = ("DocumentReference",)


def write_fhir(reading: Reading, files: dict[str, Path], account: Account, patient_system: str) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), default=str).encode
    with ExitStack() as stack:
        opened = {kind: stack.enter_context(path.open("wb")) for kind, path in files.items()}
        for resource in _resources(reading, Resources(patient_system), account, WITH_TEXT[0] in files):
            opened[resource["resourceType"]].write(f"{encode(resource)}\n".encode())
            account.written[resource["resourceType"]] += 1


def _resources(reading: Reading, resources: Resources, account: Account, with_text: bool) -> Iterator[Resource]:
    yield from map(resources.patient, chain(reading.patients(), reading.lone_reports()))
    for case in reading.cases():
        if case.tumor_id or case.status == "ruled_out":
            yield from resources.of_case(case)
        else:
            account.left_out["cases that are neither staged nor confirmed, whose lesions go as nodules"] += 1
    yield from map(resources.nodule, reading.sightings())
    yield from map(resources.lung_rads, reading.screens())
    if with_text:
        yield from map(resources.document, reading.texts())
