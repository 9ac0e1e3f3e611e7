"""A user's query, confined to the de-identified tables, so that nothing it computes can rest on anything else."""

import json
import re
from typing import Any

from extractor.analysis.deidentified import TREATMENTS, Deidentified, named_in, with_tables
from extractor.errors import InputError

_SCHEMA_BEFORE_A_TABLE = re.compile(rf'"?\bregistry"?\s*\.\s*(?="?({"|".join(TREATMENTS)})\b(?!"?\s*\())', re.I)
# A function that is not immutable may read a table. Of PostgreSQL's own, few do.
_READING_FUNCTIONS = """
    SELECT DISTINCT proname FROM pg_proc
    WHERE provolatile <> 'i' AND pronamespace <> 'pg_catalog'::regnamespace
       OR proname ~ '_to_xml|^ts_stat$|^current_setting$|^pg_(read|stat)_'
"""


def confined(cursor: Any, query: str, tables: Deidentified) -> str:
    """Refuses a query whose plan, with stand-ins for those tables, still reads another."""
    query = _SCHEMA_BEFORE_A_TABLE.sub("", query)
    stand_ins = {name: _stand_in(cursor, tables.select(name)) for name in named_in(query)}
    planned = with_tables(f"SELECT * FROM (\n{query}\n) asked", stand_ins, kept_once=True)
    cursor.execute(f"EXPLAIN (VERBOSE, FORMAT JSON) {planned}")
    plan = json.dumps(cursor.fetchone()[0], ensure_ascii=False)
    cursor.execute(_READING_FUNCTIONS)
    others = re.findall(r'"Relation Name": "(.*?)"', plan)
    others += [name for (name,) in cursor.fetchall() if re.search(rf'\b{re.escape(name)}(\\")?\(', plan)]
    if others:
        raise InputError(
            f"The query reaches {others[0]} as it is stored. With --deidentify it may read only {', '.join(TREATMENTS)}"
            ", and not through a view or function."
        )
    return tables.around(query, kept_once=True)


def _stand_in(cursor: Any, select: str) -> str:
    """One row of nulls with the same names and types."""
    cursor.execute(f"SELECT * FROM ({select}) t LIMIT 0")
    names, types = zip(*((column.name, column.type_code) for column in cursor.description), strict=True)
    cursor.execute("SELECT format_type(unnest(%s::oid[]), NULL)", [list(types)])
    return "SELECT " + ", ".join(f'NULL::{kind} AS "{name}"' for name, (kind,) in zip(names, cursor, strict=True))
