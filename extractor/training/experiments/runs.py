"""All the runs that a recipe asks for: its grid's trials, and then each seed on each split.

Each run's result is kept in the output folder as it ends, and each epoch's state until then, so the same command
resumes where it was interrupted.
"""

import hashlib
import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from extractor.errors import ConfigError
from extractor.labelled.document import Document
from extractor.labelled.metrics import measure
from extractor.labelled.reading import entities_in, with_labels
from extractor.tagging import folder
from extractor.training.build import Sources, build, pretrain_alone
from extractor.training.experiments.results import RESULTS, Outcome, Run
from extractor.training.recipe import Recipe
from extractor.training.splits import Split

log = logging.getLogger(__name__)
_RUNS, _FINGERPRINT = "runs", "fingerprint"


def experiment(
    recipe: Recipe, splits: Sequence[Split], output: Path, sources: Sources, restart: bool = False
) -> Outcome:
    """Leaves in `output` the model with the best dev F1 and, if there is a dev or a test set, results.json."""
    if recipe.grid and not splits[0].dev:
        raise ConfigError("A grid search needs a dev set. Name one with --dev, or give `split` a dev share.")
    recipe = with_reading(recipe, splits[0].train)
    splits = [Split(*(with_labels(part, recipe.teacher.labels) for part in split)) for split in splits]
    _open_runs(output, _fingerprint(recipe, splits, sources), restart)
    trials: list[dict[str, Any]] = []
    for number, point in enumerate(recipe.grid_points(), 1):
        log.info("Trial %d: %s", number, point)
        trial = _run(recipe.at(point), splits[0]._replace(test=[]), recipe.seed, f"trial-{number}", output, sources)
        trials.append({"settings": point, "dev_f1": trial.dev_f1})
    chosen = recipe.at(max(trials, key=lambda each: each["dev_f1"])["settings"]) if trials else recipe
    runs: list[Run] = []
    for seed in range(recipe.seed, recipe.seed + recipe.seeds):
        for fold, split in enumerate(splits, 1):
            name = f"seed-{seed}" + (f"-fold-{fold}" if len(splits) > 1 else "")
            runs.append(_run(chosen, split, seed, name, output, sources, max([-1, *(each.dev_f1 for each in runs)])))
    outcome = Outcome(runs, splits)
    if splits[0].dev or splits[0].test:
        results = {"recipe": chosen.model_dump(mode="json"), "trials": trials, **outcome.as_json()}
        (output / RESULTS).write_text(json.dumps(results, indent=1, ensure_ascii=False), encoding="utf-8")
    else:
        shutil.rmtree(output / _RUNS)
    return outcome


def pretraining_run(recipe: Recipe, reports: list[Document], output: Path, sources: Sources, restart: bool) -> None:
    """Leaves in `output` a network with no labels, for training to start from."""
    if not recipe.teacher.pretraining_epochs:
        raise ConfigError("This recipe has no pre-training. Add --set model.pretraining_epochs=5.")
    if (output / folder.SETTINGS).exists() and folder.Settings.load(output).labels:
        raise ConfigError(f"{output} holds a trained model. Name another folder with --output.")
    recipe = with_reading(recipe, reports)
    _open_runs(output, _fingerprint(recipe, [Split(reports, [], [])], sources), restart)
    pretrain_alone(recipe, reports, output, output / _RUNS, sources)
    shutil.rmtree(output / _RUNS)


def with_reading(recipe: Recipe, documents: Sequence[Document]) -> Recipe:
    """Unless the recipe says, a variant reads documents whole, and the shipped design reads their sentences."""
    if recipe.teacher.whole_texts is not None:
        return recipe
    whole = recipe.teacher.decoder != "both" and any(each.id for each in documents)
    return recipe.model_copy(update={"teacher": recipe.teacher.model_copy(update={"whole_texts": whole})})


def _run(recipe: Recipe, split: Split, seed: int, name: str, output: Path, sources: Sources, to_beat: float = 2) -> Run:
    """Its model replaces that in `output` if its dev F1 is above `to_beat`."""
    work, result = output / _RUNS / name, output / _RUNS / f"{name}.json"
    if not result.exists():
        log.info("Run %s", name)
        built = build(recipe, split, seed, work / "model", work, sources)
        dev, test = (entities_in(part, recipe.teacher.design.whole_texts, built.tagger) for part in split[1:])
        sources.save_states()
        f1 = measure([each.entities for each in split.dev], dev).micro.f1
        if f1 > to_beat:
            (output / folder.GRAPH).unlink(missing_ok=True)
            shutil.copytree(work / "model", output, dirs_exist_ok=True, copy_function=shutil.move)
        stages: dict[str, Any] = {stage: asdict(history) for stage, history in built.histories.items()}
        Run(name, f1, stages, built.unrepresented, dev, test).save(result)
    shutil.rmtree(work, ignore_errors=True)
    return Run.load(result)


def _open_runs(output: Path, fingerprint: str, restart: bool) -> None:
    runs = output / _RUNS
    if (runs / _FINGERPRINT).exists():
        model_is_gone = (output / RESULTS).exists() and not (output / folder.WEIGHTS).exists()
        if not restart and not model_is_gone and (runs / _FINGERPRINT).read_text() == fingerprint:
            log.info("Resuming the runs in %s. Use --restart to begin again.", runs)
            return
        shutil.rmtree(runs)
        (output / RESULTS).unlink(missing_ok=True)
    elif runs.exists() and any(runs.iterdir()):
        raise ConfigError(f"{runs} was not made by `ctreg train`. Move it, or name another folder with --output.")
    runs.mkdir(parents=True, exist_ok=True)
    (runs / _FINGERPRINT).write_text(fingerprint)


def _fingerprint(recipe: Recipe, splits: Sequence[Split], sources: Sources) -> str:
    """Of all that decides a run's result. More seeds only add runs."""
    digest = hashlib.sha256(recipe.model_dump_json(exclude={"seeds", "corpus", "dev", "test"}).encode())
    for model in (sources.pretrained, sources.teacher if recipe.student and sources.reuse_teacher else None):
        if model:
            folder.Settings.load(model)  # refuses a folder that is no model
            digest.update(folder.version(model).encode())
    for split in splits:
        digest.update(json.dumps([[(each.text, each.entities) for each in part] for part in split]).encode())
    return digest.hexdigest()
