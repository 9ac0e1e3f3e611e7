"""A site's own query, made fit to stand inside ours."""

import re

# Comments, strings and quoted names come first, so that no word or bracket inside one counts.
_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|\[[^\]]*\]|[()]|[\w@#$]+""", re.DOTALL)


def as_subquery(query: str, backend: str) -> str:
    query = query.strip().rstrip(";")
    if backend == "mssql":
        query = _without_idle_order(query)
    # Escaped, a colon is not taken for a parameter; the line break ends a closing comment.
    return query.replace(":", r"\:") + "\n"


def _without_idle_order(query: str) -> str:
    """SQL Server refuses ORDER BY in a subquery, unless TOP or OFFSET makes it choose the rows."""
    depth, outermost = 0, {}
    for token in _TOKEN.finditer(query):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            outermost[token[0].lower()] = token.start()
    if "order" not in outermost or "top" in outermost or outermost.get("offset", 0) > outermost["order"]:
        return query
    return query[: outermost["order"]]
