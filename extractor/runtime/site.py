"""Which model and lexicon a site uses: the model that its registry has promoted, and its registrars' terms."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from extractor.registry.connection import open_registry
from extractor.registry.corrections import read_site_terms
from extractor.registry.models import fetch_model, promoted_version
from extractor.resources import SHIPPED_MODEL
from extractor.runtime.extraction import PooledExtractor, open_pipeline
from extractor.runtime.rules_version import rules_version
from extractor.runtime.workers import Workers, collect_garbage_seldom
from extractor.tagging import folder
from extractor.tagging.backends import torch_device, worker_count
from extractor.text.lexicon import SiteTerm

if TYPE_CHECKING:
    from extractor.runtime.pipeline import Pipeline


@contextmanager
def model_in_use(registry: Connection, given: Path | None = None) -> Iterator[Path]:
    """The folder of the given model, else of the promoted one, else of the shipped one."""
    if given or not (promoted := promoted_version(registry)):
        yield given or SHIPPED_MODEL
        return
    # Fetching takes less time than loading, so a worker needs no cache and keeps no copy.
    with TemporaryDirectory(prefix="ctreg-model-") as scratch:
        fetch_model(registry, promoted, Path(scratch))
        yield Path(scratch)


def site_pipeline(registry: Connection, site_terms: Iterable[SiteTerm], model: Path | None = None) -> "Pipeline":
    """In this process and on the CPU, where the exported graph runs; CUDA would run the weights instead."""
    from extractor.runtime.pipeline import Pipeline  # a run with nothing to do never pays for this import

    with model_in_use(registry, model) as path:
        pipeline = Pipeline(path, None, "cpu", site_terms)
        pipeline.model_version = folder.version(path)  # while the folder is still there
        return pipeline


@contextmanager
def site_extractor(
    registry_url: str | None, model: Path | None = None, edition: int | None = None, device: str = "auto",
    workers: int | None = None,
) -> Iterator[PooledExtractor]:  # fmt: skip
    """For the loading jobs, on every core. One worker means this process alone."""
    collect_garbage_seldom()
    with ExitStack() as stack:
        with open_registry(registry_url) as registry, registry.begin():
            site_terms = read_site_terms(registry)
            model = stack.enter_context(model_in_use(registry, model))
        folder.Settings.load(model)  # so that a wrong folder fails before a run is started
        if device == "cuda":
            torch_device(device)  # and so does a missing GPU
        opener = partial(open_pipeline, model, edition, device, site_terms)
        pool = stack.enter_context(closing(Workers(opener, lambda: workers or worker_count(device))))
        yield PooledExtractor(folder.version(model), rules_version(site_terms, edition), pool)
