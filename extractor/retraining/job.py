"""The retraining job. The command line and schedulers call this."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from extractor.errors import ConfigError
from extractor.registry import models
from extractor.registry.connection import claim, open_registry, writing
from extractor.registry.corrections import read_site_terms
from extractor.retraining.comparison import ALL, is_better, score, worse_languages
from extractor.retraining.material import Material, gather
from extractor.runtime.pipeline import Pipeline
from extractor.runtime.site import site_pipeline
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
        if not material.training or (earlier and earlier[0].material_hash == material_hash):
            return {"outcome": "skipped", **counts}

        # Pre-training moves every language a little, and one lost fact bars promotion: then try without it.
        for unlabelled in [material.unlabelled, []] if material.unlabelled else [[]]:
            _train(replace(material, unlabelled=unlabelled), Path(scratch))
            verdict = _store_and_judge(registry, Path(scratch), material, material_hash, site_terms)
            if verdict["outcome"] == "promoted":
                break
    return {**verdict, "pretrained_on_reports": len(unlabelled), **counts}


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
    try:
        from extractor.retraining.candidate import train_candidate
    except ModuleNotFoundError as error:
        raise ConfigError(f"Retraining needs {error.name}. Install ctreg with its `train` extra.") from None
    train_candidate(material, output)
