"""Retrained models and their promotions. A version of None is the shipped model. The caller holds the transaction."""

import json
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, text

from extractor.errors import ConfigError, RefusedError
from extractor.tagging import folder

_FILES = (folder.SETTINGS, folder.TOKENIZER, folder.WEIGHTS, folder.GRAPH)
_OF_LINKER = f"{folder.LINKER}_"  # a stored file's name cannot hold a slash
_REJECTED_MODELS_KEPT = 3
_IN_FORCE = "FROM registry.promotions WHERE rolled_back_at IS NULL ORDER BY promotion_id DESC LIMIT 1"


@dataclass(frozen=True)
class StoredModel:
    version: str
    trained_at: datetime
    material_hash: str
    sentences: int
    compared_with: str
    fact_f1: dict[str, float]
    compared_fact_f1: dict[str, float]


_COLUMNS = [field.name for field in fields(StoredModel)]


def read_models(connection: Connection) -> list[StoredModel]:
    """Newest first."""
    query = text(f"SELECT {', '.join(_COLUMNS)} FROM registry.models ORDER BY trained_at DESC")
    return [StoredModel(*row) for row in connection.execute(query)]


def store_model(connection: Connection, model: StoredModel, source: Path) -> None:
    """Of the models that were never promoted, only the newest few stay."""
    values = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in asdict(model).items()}
    # Training is seeded, so the same sentences give the same model again.
    upsert = text(f"""
        INSERT INTO registry.models ({", ".join(_COLUMNS)}) VALUES (:{", :".join(_COLUMNS)})
        ON CONFLICT (version) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[1:])}
    """)
    connection.execute(upsert, values)
    insert = text("INSERT INTO registry.model_files VALUES (:version, :name, :content) ON CONFLICT DO NOTHING")
    files = {name: source / name for name in _FILES}
    files |= {_OF_LINKER + file.name: file for file in folder.linker_files(source)}
    for name, file in files.items():
        connection.execute(insert, {"version": model.version, "name": name, "content": file.read_bytes()})
    prune = text("""
        DELETE FROM registry.models WHERE version IN (
            SELECT version FROM registry.models m
            WHERE NOT EXISTS (SELECT FROM registry.promotions p WHERE p.version = m.version)
            ORDER BY trained_at DESC OFFSET :kept
        )
    """)
    connection.execute(prune, {"kept": _REJECTED_MODELS_KEPT})


def fetch_model(connection: Connection, version: str, target: Path) -> None:
    query = text("SELECT name, content FROM registry.model_files WHERE version = :version")
    files = {row.name: row.content for row in connection.execute(query, {"version": version})}
    for name in _FILES:
        (target / name).write_bytes(files.get(name, b""))
    for name in (name for name in files if name.startswith(_OF_LINKER)):
        (target / folder.LINKER).mkdir(exist_ok=True)
        (target / folder.LINKER / name.removeprefix(_OF_LINKER)).write_bytes(files[name])
    if folder.version(target) != version:
        raise ConfigError(f"The registry's copy of model {version} is damaged. Run `ctreg model rollback`.")


def promoted_version(connection: Connection) -> str | None:
    version: str | None = connection.scalar(text(f"SELECT version {_IN_FORCE}"))
    return version


def promote(connection: Connection, version: str | None, by: str) -> None:
    if version is not None and version not in (model.version for model in read_models(connection)):
        raise ConfigError(f"The registry has no model {version!r}. `ctreg model list` names those that it has.")
    if version != promoted_version(connection):
        insert = text("INSERT INTO registry.promotions (version, promoted_by) VALUES (:version, :by)")
        connection.execute(insert, {"version": version, "by": by})


def roll_back(connection: Connection, by: str) -> None:
    """Undoes the latest promotion that still stands."""
    undo = text(f"""
        UPDATE registry.promotions SET rolled_back_by = :by, rolled_back_at = clock_timestamp()
        WHERE promotion_id = (SELECT promotion_id {_IN_FORCE})
    """)
    if not connection.execute(undo, {"by": by}).rowcount:
        raise RefusedError("There is no promotion to roll back: the shipped model is in use.")
