"""The version of the rules, which can be told without loading them."""

import hashlib
from collections.abc import Iterable

from extractor.resources import CONFIDENCE, PACKAGE, SCHEMAS, SHIPPED_LINKER
from extractor.text.lexicon import SiteTerm

_RULE_PACKAGES = ("records", "text", "facts", "guidelines", "quality")


def rules_version(site_terms: Iterable[SiteTerm], edition: int | None) -> str:
    """A hash of the code, data and networks that turn entities into a record, and of a forced edition."""
    files = [PACKAGE / "runtime" / "pipeline.py", PACKAGE / "source" / "markup.py", PACKAGE / "source" / "struck.py"]
    files += [file for name in _RULE_PACKAGES for file in sorted((PACKAGE / name).rglob("*.py"))]
    declared = (file for file in SCHEMAS.rglob("*") if file.suffix in (".toml", ".csv", ".json"))
    files += sorted(file for file in declared if file.parent != SCHEMAS / "exports")  # those change no record
    files += [*sorted(SHIPPED_LINKER.iterdir()), CONFIDENCE]
    content = b"".join([repr(sorted(set(site_terms))).encode(), *(file.read_bytes() for file in files)])
    digest = hashlib.sha256(content).hexdigest()[:12]
    return f"{digest}-tnm{edition}" if edition else digest
