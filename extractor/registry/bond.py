"""The registry's bond to its source. The caller holds the transaction."""

from typing import Any

from sqlalchemy import Connection, text

from extractor.errors import RefusedError
from extractor.source.interface import Source

_IN_USE = text("SELECT EXISTS (SELECT FROM registry.reports) OR EXISTS (SELECT FROM registry.pending_reports)")


def bind_source(connection: Connection, source: Source, *, rebind: bool) -> None:
    """Ties a new registry to its source. Another source's ids would overwrite and delete this one's reports."""
    bond = _bond(connection)
    if bond and connection.scalar(_IN_USE):
        if not rebind:
            _check_identity(bond, source)
        _check_fields(bond, source)
    elif bond and not _is_bound_to(bond, source):  # what a wrong folder delivered was never published
        connection.execute(text("TRUNCATE registry.inbox, registry.inbox_files, registry.inbox_patients"))
    if bond and not _is_bound_to(bond, source):
        connection.execute(text("DELETE FROM registry.source"))
    values = {"identity": source.identity, "fields": sorted(source.fields)}
    bind = text("""
        INSERT INTO registry.source (identity, fields) VALUES (:identity, :fields)
        ON CONFLICT (only_row) DO UPDATE SET identity = :identity, fields = :fields, is_first_identity = false
    """)
    connection.execute(bind, values)


def check_source(connection: Connection, source: Source) -> None:
    bond = _bond(connection)
    _check_identity(bond, source)
    _check_fields(bond, source)


def _bond(connection: Connection) -> Any:
    return connection.execute(text("SELECT identity, is_first_identity, fields FROM registry.source")).first()


def _is_bound_to(bond: Any, source: Source) -> bool:
    return bool(bond.identity == (source.first_identity if bond.is_first_identity else source.identity))


def _check_identity(bond: Any, source: Source) -> None:
    if not _is_bound_to(bond, source):
        raise RefusedError(
            f"This registry is filled from {bond.identity}, not from {source.identity}. "
            "Use another registry or, if the same source has moved, give --rebind."
        )


def _check_fields(bond: Any, source: Source) -> None:
    """Without patient_id, say, every scan of one cancer would become a cancer of its own."""
    for field in bond.fields:
        if field not in source.fields and source.settings.columns.get(field) != "":
            raise RefusedError(
                f"The source no longer has a column for {field}, which earlier runs read. In the config file, give its "
                f'new name under [source.columns], or set {field} = "" there to go on without it.'
            )
