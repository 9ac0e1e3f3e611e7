"""The command that corrects a stored report's entities."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption, RegistryOption
from extractor.cli.models import ByOption, registry_url, signer
from extractor.cli.options import ModelOption
from extractor.cli.progress import Progress
from extractor.cli.registrar import open_desk
from extractor.cli.terminal import printable
from extractor.errors import InputError, RefusedError

if TYPE_CHECKING:
    from extractor.review.desk import Desk
    from extractor.review.entities import Tagging

_NO_ENTITY = "none"


def correct(
    report_id: Annotated[str | None, typer.Argument(metavar="[REPORT_ID]")] = None,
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
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="In every report with these --words, after a preview. Or --withdraw.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --everywhere, go ahead without asking.")] = False,
    by: ByOption = None,
    model: ModelOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Show a stored report's entities, correct them, and mark sentences as reviewed."""
    places = (words is not None) + (span is not None)
    if places != (tag is not None) or (code is not None and tag is None):
        raise InputError("A correction needs --tag, and either --words or --span.")
    is_change = bool(tag is not None or withdraw is not None or reviewed or all_reviewed)
    if everywhere and (report_id or span or reviewed or all_reviewed or (words is None) == (withdraw is None)):
        raise InputError("--everywhere takes either --words with --tag, or --withdraw, and no report.")
    if not (everywhere or report_id):
        raise InputError("Name a report, or give --everywhere.")
    with open_desk(registry_url(registry, config), signer(by) if is_change else "", model) as desk:
        if not report_id:
            if withdraw is None:
                _correct_everywhere(desk, words or "", None if tag == _NO_ENTITY else tag, code, yes=yes)
            else:
                _withdraw_everywhere(desk, withdraw)
            return
        if withdraw is not None:
            desk.withdraw(report_id, withdraw)
        case = desk.open(report_id)
        if case.obstacle:
            raise InputError(case.obstacle)
        sentences, text_hash = dict(enumerate(case.tagging.tagged, 1)), case.standing.text_hash
        if not set(reviewed or []) <= set(sentences):
            raise InputError(f"The sentences of report {report_id} are numbered 1 to {len(sentences)}.")
        if tag is not None:
            if not (spans := [span] if span else case.tagging.find(words or "")):
                raise InputError(f"Report {report_id} does not have those words.")
            desk.tag(report_id, text_hash, spans, None if tag == _NO_ENTITY else tag, code)
        if numbers := sentences if all_reviewed else reviewed:
            desk.mark_reviewed(report_id, text_hash, [sentences[number] for number in numbers])
        _show(desk.open(report_id).tagging)


def _correct_everywhere(desk: "Desk", words: str, tag: str | None, code: str | None, *, yes: bool) -> None:
    from extractor.registry.corrections import stream_texts
    from extractor.review.everywhere import Everywhere, reports_with
    from extractor.review.wording import sentence, visible

    with desk.registry.begin(), Progress("Searching reports") as progress:
        found = sorted(reports_with(words, progress.track(stream_texts(desk.registry))))
    if not found:
        raise InputError("No report has those words.")
    correction, proposals = Everywhere(desk, words, tag, code), []
    for proposal in map(correction.propose, found):
        effects = " ".join(map(sentence, proposal.effects))
        print(f"{printable(proposal.report_id)}  …{visible(proposal.quote)}…")
        print(f"    {effects}" if proposal.spans else f"    Left alone. {effects}")
        proposals += [proposal] if proposal.spans else []
    print(f"{len(found):,} report(s) have those words, and {len(proposals):,} would be corrected.")
    if not proposals:
        return
    if not (yes or (sys.stdin.isatty() and typer.confirm("Correct them?"))):
        print("Nothing was changed. Give --yes to correct them.")
        return
    counts = {"corrected": 0, "refused": 0}
    with Progress("Correcting reports") as progress:
        for proposal in progress.track(proposals, len(proposals)):
            try:
                correction.apply(proposal)
            except (InputError, RefusedError) as error:
                print(printable(f"{proposal.report_id}: {error}"), file=sys.stderr)
                counts["refused"] += 1
            else:
                counts["corrected"] += 1
                last = proposal
    print(progress.summary("Reports", counts))
    if counts["corrected"]:
        print(f"`ctreg correct --everywhere --withdraw {correction.id_in(last)}` takes them back.")
    if counts["refused"]:
        raise typer.Exit(1)


def _withdraw_everywhere(desk: "Desk", correction_id: int) -> None:
    from extractor.review.everywhere import withdraw_everywhere

    with Progress("Withdrawing") as progress:
        reports = set(progress.track(withdraw_everywhere(desk, correction_id)))
    print(progress.summary("Reports", {"taken back": len(reports)}))


def _show(tagging: "Tagging") -> None:
    from extractor.review.wording import visible
    from extractor.tagging.tags import tagged_spans

    text, corrections = visible(tagging.text), tagging.stored.corrections
    notes = {
        (each.start, each.end): "  ".join(filter(None, [each.code, f"(correction {each.correction_id})"]))
        for each in corrections
    }
    for number, (sentence, entities, reviewed) in enumerate(tagging.sentences, 1):
        print(f"{number}. {' '.join(text[sentence.start : sentence.end].split())}{'  (reviewed)' * reviewed}")
        cleared = [(each.start, each.end, _NO_ENTITY) for each in corrections if not each.tag]
        for start, end, tag in sorted(tagged_spans(entities) + cleared):
            if sentence.start <= start < sentence.end:
                words = " ".join(text[start:end].split())
                print(f"   {start:>4} {end:>4}  {tag:<5} {words}  {notes.get((start, end), '')}".rstrip())
