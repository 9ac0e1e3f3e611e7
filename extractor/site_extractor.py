"""The extractor of a registry's jobs: its promoted model and its site lexicon, on every core."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from extractor.extraction import PooledExtractor, open_pipeline
from extractor.registry.connection import open_registry
from extractor.registry.corrections import read_site_terms
from extractor.registry.models import fetch_model, promoted_version
from extractor.resources import SHIPPED_MODEL
from extractor.tagging import folder
from extractor.tagging.backends import torch_device, worker_count
from extractor.versions import rules_version
from extractor.workers import Workers, collect_garbage_seldom


@contextmanager
def site_extractor(
    registry_url: str | None, model: Path | None = None, edition: int | None = None, device: str = "auto",
    workers: int | None = None,
) -> Iterator[PooledExtractor]:  # fmt: skip
    """With the given model, else the promoted one, else the shipped one. One worker means this process alone."""
    collect_garbage_seldom()
    with ExitStack() as stack:
        with open_registry(registry_url) as registry, registry.begin():
            site_terms = read_site_terms(registry)
            if model is None and (promoted := promoted_version(registry)):
                model = Path(stack.enter_context(TemporaryDirectory(prefix="ctreg-model-")))
                fetch_model(registry, promoted, model)
        model = model or SHIPPED_MODEL
        folder.Settings.load(model)  # so that a wrong folder fails before a run is started
        if device == "cuda":
            torch_device(device)  # and so does a missing GPU
        opener = partial(open_pipeline, model, edition, device, site_terms)
        pool = stack.enter_context(closing(Workers(opener, lambda: workers or worker_count(device))))
        yield PooledExtractor(folder.version(model), rules_version(site_terms, edition), pool)
