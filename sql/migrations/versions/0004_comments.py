"""Give every column a comment. The data dictionary is made from them."""

import tomllib
from collections import defaultdict
from pathlib import Path

from alembic import op

revision = "0004"
down_revision = "0003"

_COLUMNS = """
    SELECT relname, relkind = 'v', attname, col_description(attrelid, attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = 'registry'::regnamespace AND relkind IN ('r', 'v') AND attnum > 0 AND NOT attisdropped
"""


def upgrade() -> None:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    anywhere = written.pop("anywhere")
    connection = op.get_bind()
    kinds: dict[str, str] = {}
    comments: dict[str, dict[str, str | None]] = defaultdict(dict)
    for table, is_view, column, comment in connection.exec_driver_sql(_COLUMNS):
        kinds[table] = "VIEW" if is_view else "TABLE"
        comments[table][column] = comment
    targets = {}
    for table, own in written.items():
        if "about" in own:
            targets[f"{kinds[table]} registry.{table}"] = own["about"]
        sources = [own, comments[table], *(comments[other] for other in own.get("like", [])), anywhere]
        for column in comments[table]:
            comments[table][column] = next((source[column] for source in sources if source.get(column)), None)
            targets[f'COLUMN registry.{table}."{column}"'] = comments[table][column]
    connection.exec_driver_sql("; ".join(f"COMMENT ON {target} IS %s" for target in targets), tuple(targets.values()))
