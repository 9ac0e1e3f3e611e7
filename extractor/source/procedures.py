"""What the source's name for an exam says of its scope."""

import re
from functools import lru_cache

from extractor.resources import schema
from extractor.source.wording import bare, pattern


@lru_cache(maxsize=4096)
def is_chest_ct(procedure: str | None) -> bool | None:
    """None where the name does not tell, so that the report's text decides."""
    name = re.sub(r"[\W_]+", " ", bare(procedure or ""))
    named = {kind for kind in schema("procedures") if pattern("procedures", kind).search(name)}
    if "ct" not in named:
        return False if "other_modality" in named else None
    if "chest" in named:
        return None if "undecided" in named and named.isdisjoint({"below_chest", "above_chest"}) else True
    if "undecided" in named or {"above_chest", "below_chest"} <= named:  # from neck to pelvis passes the chest
        return None
    return False if named & {"above_chest", "below_chest", "bones"} else None
