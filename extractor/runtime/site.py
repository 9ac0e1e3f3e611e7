"""Which model and lexicon a site uses: the model that its registry has promoted, and its registrars' terms."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from extractor.errors import ConfigError
from extractor.registry.connection import open_registry
from extractor.registry.corrections import read_site_terms
from extractor.registry.models import fetch_model, promoted_version, read_models
from extractor.resources import SHIPPED, SHIPPED_MODEL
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
    with nullcontext(given) if given else _fetched(registry, promoted_version(registry)) as path:
        yield path


def named_model(registry: Connection, name: str | None) -> AbstractContextManager[Path]:
    """The folder of a model, by its version in the registry or by its path. By default the one in use."""
    if name in (SHIPPED, folder.version(SHIPPED_MODEL)):
        return _fetched(registry, None)
    if name in [each.version for each in read_models(registry)]:
        return _fetched(registry, name)
    if name and not Path(name).is_dir():
        raise ConfigError(f"{name} is neither a folder nor a model of the registry, which `ctreg model list` names.")
    return model_in_use(registry, Path(name) if name else None)


@contextmanager
def _fetched(registry: Connection, version: str | None) -> Iterator[Path]:
    if version is None:
        yield SHIPPED_MODEL
        return
    # Fetching takes less time than loading, so a worker needs no cache and keeps no copy.
    with TemporaryDirectory(prefix="ctreg-model-") as scratch:
        fetch_model(registry, version, Path(scratch))
        yield Path(scratch)


@contextmanager
def site_model(registry_url: str | None, given: Path | None = None) -> Iterator[tuple[Path, list[SiteTerm]]]:
    """The folder of the model in use, and the site's terms. No connection stays open meanwhile."""
    with ExitStack() as stack:
        with open_registry(registry_url) as registry, registry.begin():
            found = stack.enter_context(model_in_use(registry, given)), read_site_terms(registry)
        yield found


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
        model, site_terms = stack.enter_context(site_model(registry_url, model))
        folder.Settings.load(model)  # so that a wrong folder fails before a run is started
        if device == "cuda":
            torch_device(device)  # and so does a missing GPU
        opener = partial(open_pipeline, model, edition, device, site_terms)
        pool = stack.enter_context(closing(Workers(opener, lambda: workers or worker_count(device))))
        yield PooledExtractor(folder.version(model), rules_version(site_terms, edition), pool)
