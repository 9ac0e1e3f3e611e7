"""What the source's name for an exam says of its scope."""

import re
import unicodedata
from functools import lru_cache

from extractor.resources import schema


@lru_cache(maxsize=4096)
def is_chest_ct(procedure: str | None) -> bool | None:
    """None where the name does not tell, so that the report's text decides."""
    bare = "".join(each for each in unicodedata.normalize("NFKD", procedure or "") if not unicodedata.combining(each))
    name = re.sub(r"[\W_]+", " ", bare.lower())
    # ASCII, so that a Chinese character beside a Latin word is a word boundary.
    named = {kind for kind, patterns in schema("procedures").items() if re.search("|".join(patterns), name, re.ASCII)}
    if "ct" not in named:
        return False if "other_modality" in named else None
    if "chest" in named:
        return None if "undecided" in named and named.isdisjoint({"below_chest", "above_chest"}) else True
    if "undecided" in named or {"above_chest", "below_chest"} <= named:  # from neck to pelvis passes the chest
        return None
    return False if named & {"above_chest", "below_chest", "bones"} else None
