"""Which database a URL names, in words that hold no user or password."""

import os
import re

from sqlalchemy import URL

_USUAL_PORT = "5432"
# Parameters that choose the data, in a URL or in an ODBC string. Others may hold secrets, and are never shown.
_DATABASE = ("dbname", "database", "db", "initial catalog")
_ELSEWHERE = (
    "service", "service_name", "sid", "dsn", "filedsn", "hostaddr", "unix_socket", "server", "address", "addr",
    "data source", "dbq", "instance", "hostname", "catalog", "schema", "search_path",
)  # fmt: skip
_LIBPQ_VARIABLES = {"host": "PGHOST", "hostaddr": "PGHOSTADDR", "port": "PGPORT", "dbname": "PGDATABASE"}
_ODBC_PAIR = re.compile(r"\s*([^=;]+?)\s*=\s*(\{(?:[^}]|\}\})*\}|[^;]*)")
_SEARCH_PATH = re.compile(r"search_path=(\S+)")


def address(url: URL) -> str:
    in_url = {"host": url.host, "port": url.port, "dbname": url.database}
    given = {name: str(value) for name, value in in_url.items() if value}
    parameters = [(name, ",".join(values)) for name, values in url.normalized_query.items()]
    parameters += _ODBC_PAIR.findall(dict(parameters).get("odbc_connect", ""))
    given |= {"dbname" if name.lower() in _DATABASE else name.lower(): value.strip() for name, value in parameters}
    if url.get_backend_name() == "postgresql":
        given = _with_libpq_defaults(given, url.username)
    if "dsn" in given:  # Oracle's may begin with user/password@
        given["dsn"] = given["dsn"].rpartition("@")[2]
    rest = "&".join(f"{name}={given[name]}" for name in _ELSEWHERE if name in given)
    return _written(url, given.get("host"), given.get("port"), given.get("dbname")) + (f"?{rest}" if rest else "")


def first_address(url: URL) -> str:
    """As release 0.1.0 stored it in the registries that it bound."""
    return _written(url, url.host or url.query.get("host"), url.port or url.query.get("port"), url.database)


def _with_libpq_defaults(given: dict[str, str], user: str | None) -> dict[str, str]:
    if found := _SEARCH_PATH.search(given.get("options", "")):
        given = given | {"search_path": found[1]}
    if service := given.get("service") or os.environ.get("PGSERVICE"):
        return given | {"service": service}
    defaults = {name: os.environ[variable] for name, variable in _LIBPQ_VARIABLES.items() if variable in os.environ}
    return {"dbname": given.get("user") or user or ""} | defaults | given


def _written(url: URL, host: object, port: object, database: str | None) -> str:
    after_host = "" if str(port or _USUAL_PORT) == _USUAL_PORT else f":{port}"
    return f"{url.get_backend_name()}://{host or ''}{after_host}/{database or ''}"
