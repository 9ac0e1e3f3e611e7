"""The command that corrects a stored report's entities."""

from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption, RegistryOption
from extractor.cli.models import ByOption, registry_url, signer
from extractor.errors import InputError

if TYPE_CHECKING:
    from extractor.retraining.review import Review

_NO_ENTITY = "none"


def correct(
    report_id: Annotated[str, typer.Argument(metavar="REPORT_ID")],
    words: Annotated[str | None, typer.Option(help="The words to correct, wherever they stand in the report.")] = None,
    span: Annotated[
        tuple[int, int] | None, typer.Option(metavar="START END", help="Or one place, as offsets into the text.")
    ] = None,
    tag: Annotated[str | None, typer.Option(help=f"What they are: a tag such as M or PA, or {_NO_ENTITY}.")] = None,
    code: Annotated[str | None, typer.Option(help="What they mean, such as nodule. Adds to the site lexicon.")] = None,
    reviewed: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Every entity of sentence N is now right, so it may train.")
    ] = None,
    all_reviewed: Annotated[bool, typer.Option("--all-reviewed", help="The same for every sentence.")] = False,
    withdraw: Annotated[int | None, typer.Option(metavar="ID", help="Take back a correction.")] = None,
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Show a stored report's entities, correct them, and mark sentences as reviewed."""
    from extractor.registry.connection import open_registry, writing
    from extractor.registry.corrections import withdraw_correction
    from extractor.retraining import current_pipeline
    from extractor.retraining.review import Review

    places = (words is not None) + (span is not None)
    if places != (tag is not None) or (code is not None and tag is None):
        raise InputError("A correction needs --tag, and either --words or --span.")
    url = registry_url(registry, config)
    pipeline = current_pipeline(url, device="cpu")
    with open_registry(url) as connection:
        if withdraw is not None:
            with writing(connection):
                withdraw_correction(connection, report_id, withdraw, signer(by))
        review = Review(connection, pipeline, report_id)
        sentences = {number: shown.sentence for number, shown in enumerate(review.sentences, 1)}
        if not set(reviewed or []) <= set(sentences):
            raise InputError(f"The sentences of report {report_id} are numbered 1 to {len(sentences)}.")
        if tag is not None:
            if not (spans := [span] if span else review.find(words or "")):
                raise InputError(f"Report {report_id} does not have those words.")
            review.correct(spans, None if tag == _NO_ENTITY else tag, code, signer(by))
        if reviewed or all_reviewed:
            review.accept([sentences[number] for number in (sentences if all_reviewed else reviewed or [])], signer(by))
        _show(review)


def _show(review: "Review") -> None:
    from extractor.resources import schema
    from extractor.retraining.review import label_of

    tags = {label_of(tag): tag for tag in schema("labels")["tags"]}
    notes = {
        (each.start, each.end): "  ".join(filter(None, [each.code, f"(correction {each.correction_id})"]))
        for each in review.stored.corrections
    }
    for number, (sentence, entities, reviewed) in enumerate(review.sentences, 1):
        print(f"{number}. {' '.join(review.text[sentence.start : sentence.end].split())}{'  (reviewed)' * reviewed}")
        rows = {(each.start, each.end): _NO_ENTITY for each in review.stored.corrections if not each.tag}
        written = [each for each in entities if each.label in tags]
        # A size's own measures are derived, and not for a registrar to check.
        sizes = [each.spans[0] for each in written if tags[each.label] in ("S", "Old")]
        for entity in written:
            start, end = entity.spans[0][0], entity.spans[-1][1]
            if entity.label != "Measure" or not any(first <= start < last for first, last in sizes):
                rows[start, end] = tags[entity.label]
        for (start, end), tag in sorted(rows.items()):
            if sentence.start <= start < sentence.end:
                words = " ".join(review.text[start:end].split())
                print(f"   {start:>4} {end:>4}  {tag:<5} {words}  {notes.get((start, end), '')}".rstrip())
