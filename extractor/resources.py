"""Where the declared data lives: inside the package in a wheel, beside it in a checkout."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
_ROOT = PACKAGE if (PACKAGE / "schemas").is_dir() else PACKAGE.parent
SCHEMAS = _ROOT / "schemas"
SQL = _ROOT / "sql"
CORPUS = _ROOT / "corpus"
REGRESSION_SET = CORPUS / "regression"
SHIPPED = "shipped"  # what commands call the model that comes with ctreg
SHIPPED_MODEL = PACKAGE / "model"
SHIPPED_LINKER = SHIPPED_MODEL / "linker"
CONFIDENCE = SHIPPED_MODEL / "confidence.json"


@cache
def schema(name: str) -> dict[str, Any]:
    """The TOML file `schemas/<name>.toml`."""
    return tomllib.loads((SCHEMAS / f"{name}.toml").read_text(encoding="utf-8"))
