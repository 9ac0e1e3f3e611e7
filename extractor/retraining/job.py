"""The retraining job. The command line and schedulers call this."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from extractor.errors import ConfigError
from extractor.facts.linking.site_network import SCOPE
from extractor.labelled.examples import Example
from extractor.registry import models
from extractor.registry.connection import claim, open_registry, writing
from extractor.registry.corrections import read_site_terms
from extractor.resources import SHIPPED_MODEL
from extractor.retraining.comparison import ALL, does_no_harm, is_better, score, worse_languages
from extractor.retraining.material import Material, gather
from extractor.retraining.row_lessons import RowLesson, row_lessons
from extractor.runtime.pipeline import Pipeline
from extractor.runtime.site import site_pipeline
from extractor.tagging.folder import LINKER
from extractor.text.lexicon import SiteTerm

Summary = dict[str, int | float | str]
_DEVICE = "cpu"  # where the exported graph runs; CUDA would score the weights instead


def retrain(registry_url: str | None, labelled: Sequence[Path] = ()) -> Summary:
    """Trains a model and promotes it if it is better. The summary's `outcome` is skipped, promoted or rejected."""
    with open_registry(registry_url) as registry, tempfile.TemporaryDirectory(prefix="ctreg-retrain-") as scratch:
        with registry.begin():
            claim(registry, "retrain")
            site_terms = read_site_terms(registry)
            earlier = models.read_models(registry)
        shipped = Pipeline(device=_DEVICE, site_terms=site_terms)
        material = gather(registry, shipped, labelled)
        material_hash = material.digest(shipped.model_version, shipped.rules_version)
        counts: Summary = {
            "training_sentences": len(material.training),
            "held_out_sentences": sum(len(each.sentences) for each in material.held_out),
            "gold_reports": len(material.gold),
        }
        if earlier and earlier[0].material_hash == material_hash:
            return {"outcome": "skipped", **counts}
        lessons = row_lessons(material.accepted, shipped)
        counts["edited_reports"] = sum(bool(each.labels) for each in lessons)
        linker = (
            _site_linker(lessons, material, shipped, site_terms, Path(scratch)) if counts["edited_reports"] else None
        )
        summary: Summary = {"outcome": "skipped"}
        for candidate, recipe in _candidates(material, linker, shipped, Path(scratch)):
            summary = _store_and_judge(registry, candidate, material, material_hash, site_terms) | recipe
            if summary["outcome"] == "promoted":
                break
    return summary | counts


def _site_linker(
    lessons: Sequence[RowLesson], material: Material, shipped: Pipeline, site_terms: list[SiteTerm], scratch: Path
) -> Path:
    """It reads every report if that does no harm, and otherwise only those with the site's own phrasing."""
    _train_linker(lessons, scoped := scratch / LINKER)
    unscoped = _joined(SHIPPED_MODEL, scoped, scratch)
    (unscoped / LINKER / SCOPE).unlink()
    trial = Pipeline(unscoped, device=_DEVICE, site_terms=site_terms)
    return unscoped / LINKER if does_no_harm(score(trial, material), score(shipped, material)) else scoped


def _candidates(
    material: Material, linker: Path | None, shipped: Pipeline, scratch: Path
) -> Iterator[tuple[Path, Summary]]:
    """Each part moves every language a little, and one lost fact bars promotion. So fewer parts are tried next."""
    # Accepting edited rows also vouches for other sentences, which may have nothing to teach.
    if material.training and not (linker and _tags_rightly(shipped, material.training)):
        for unlabelled in [material.unlabelled, []] if material.unlabelled else [[]]:
            _train(replace(material, unlabelled=unlabelled), tagger := scratch / f"tagger-{len(unlabelled)}")
            retrained = "tagger and linker" if linker else "tagger"
            yield _joined(tagger, linker, scratch), {"retrained": retrained, "pretrained_on_reports": len(unlabelled)}
        if linker:
            yield tagger, {"retrained": "tagger", "pretrained_on_reports": 0}
    if linker:
        yield _joined(SHIPPED_MODEL, linker, scratch), {"retrained": "linker", "pretrained_on_reports": 0}


def _tags_rightly(pipeline: Pipeline, examples: Sequence[Example]) -> bool:
    found = pipeline.tagger.tag([each.text for each in examples])
    return all(
        {each[:2] for each in example.entities} == {each[:2] for each in tagged.entities}
        for example, tagged in zip(examples, found, strict=True)
    )


def _joined(tagger: Path, linker: Path | None, scratch: Path) -> Path:
    if not linker:
        return tagger
    model = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copytree(tagger, model, ignore=shutil.ignore_patterns(LINKER), dirs_exist_ok=True)
    shutil.copytree(linker, model / LINKER)
    return model


def _store_and_judge(
    registry: Connection, folder: Path, material: Material, material_hash: str, site_terms: list[SiteTerm]
) -> Summary:
    """Stores the model in the folder with its scores, and promotes it if they are better."""
    candidate = Pipeline(folder, device=_DEVICE, site_terms=site_terms)
    scores = score(candidate, material)
    # Under the lock, so that the model that it is compared with is the one that it replaces.
    with writing(registry):
        current = site_pipeline(registry, site_terms)
        compared = score(current, material)
        model = models.StoredModel(
            candidate.model_version, datetime.now(UTC), material_hash, len(material.training),
            current.model_version, scores.fact_f1, compared.fact_f1,
        )  # fmt: skip
        models.store_model(registry, model, folder)
        if better := is_better(scores, compared):
            models.promote(registry, model.version, "ctreg retrain")
    return {
        "outcome": "promoted" if better else "rejected",
        "version": model.version,
        "fact_f1": scores.fact_f1[ALL],
        "invented_cancers": scores.invented_cancers,
        "compared_with": model.compared_with,
        "compared_fact_f1": compared.fact_f1[ALL],
        "compared_invented_cancers": compared.invented_cancers,
        "worse_languages": ", ".join(worse_languages(scores, compared)),
    }


def _train(material: Material, output: Path) -> None:
    with _train_extra():
        from extractor.retraining.candidate import train_candidate
    output.mkdir()
    train_candidate(material, output)


def _train_linker(lessons: Sequence[RowLesson], output: Path) -> None:
    with _train_extra():
        from extractor.retraining.site_linker import train_site_linker
    train_site_linker(lessons, output)


@contextmanager
def _train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(f"Retraining needs {error.name}. Install ctreg with its `train` extra.") from None
