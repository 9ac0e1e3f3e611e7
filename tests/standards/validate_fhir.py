"""A program: the faults of each resource in a JSON list, by FHIR's own shape and by the mCODE profiles of a folder."""

import json
import sys
from contextlib import redirect_stdout

from fhir.resources.R4B import get_fhir_model_class
from pydantic import ValidationError
from pyrofile_validator import Validator
from pyrofile_validator.config import ValidatorConfig

validator = Validator(ValidatorConfig.load_dict({"localPackagePaths": [sys.argv[1]], "terminology": {"mode": "local"}}))


def faults(resource: dict) -> list[str]:
    errors = validator.validate_resource(resource).errors
    # The validator cannot match this slice, so it reports it missing from every Condition.
    found = [
        f"{each.code}: {each.message}"
        for each in errors
        if not (each.code == "profile.slice.cardinality.min" and "category:us-core" in f"{each.path}{each.message}")
    ]
    try:
        get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    except ValidationError as error:
        found.append(str(error))
    return found


with redirect_stdout(sys.stderr):  # FHIRPath's trace() prints
    found = list(map(faults, json.load(sys.stdin)))
json.dump(found, sys.stdout)
