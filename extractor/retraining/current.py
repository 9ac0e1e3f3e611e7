"""The pipeline that a registry's jobs use: its promoted model and its site lexicon."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection

from extractor.guidelines.results import Edition
from extractor.pipeline import Pipeline
from extractor.registry.connection import open_registry
from extractor.registry.corrections import read_site_terms
from extractor.registry.models import fetch_model, promoted_version
from extractor.text.lexicon import SiteTerm


def current_pipeline(
    registry_url: str | None, edition: Edition | None = None, device: str = "auto", *, model: Path | None = None
) -> Pipeline:
    """The given model, else the promoted one, else the shipped one."""
    with open_registry(registry_url) as registry, registry.begin():
        site_terms = read_site_terms(registry)
        if model:
            return Pipeline(model, edition, device, site_terms)
        return stored_pipeline(registry, promoted_version(registry), site_terms, edition, device)


def stored_pipeline(
    registry: Connection, version: str | None, site_terms: Iterable[SiteTerm], edition: Edition | None, device: str
) -> Pipeline:
    if version is None:
        return Pipeline(None, edition, device, site_terms)
    # Fetching takes less time than loading, so a worker needs no cache and keeps no copy.
    with tempfile.TemporaryDirectory(prefix="ctreg-model-") as scratch:
        fetch_model(registry, version, Path(scratch))
        pipeline = Pipeline(Path(scratch), edition, device, site_terms)
        pipeline.model_version = version
        return pipeline
