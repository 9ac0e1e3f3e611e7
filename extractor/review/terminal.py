"""A report in a terminal. All goes through rich's Text, in which a report's brackets are no markup."""

from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from extractor.review.verdicts import Line
from extractor.review.view import View, family_of
from extractor.review.wording import WORDING, is_unsure, sureness, visible

_STYLES = {
    "Lesion": "bold yellow", "Place": "blue", "Size": "green", "Sign": "cyan", "Verdict": "bold red", "Cue": "magenta",
}  # fmt: skip
_SIDE_BY_SIDE = 120  # columns


def print_view(view: View, console: Console) -> None:
    title = Text.assemble((visible(view.report.report_id), "bold"), *(f" · {each}" for each in view.about))
    console.print(Rule(title, align="left", style="dim"))
    text = Text.assemble(*((each.text, _STYLES[family_of(each.tag)] if each.tag else "") for each in view.pieces))
    if console.color_system:
        text.rstrip()
        text.append("\n\n").append_text(Text("  ").join(Text(name.lower(), style) for name, style in _STYLES.items()))
    if console.width >= _SIDE_BY_SIDE:
        columns = Table.grid(expand=True, padding=(0, 3))
        for _ in range(2):
            columns.add_column(ratio=1, overflow="fold")
        columns.add_row(text, _facts(view))
        console.print(columns)
    else:
        console.print(text, Text(), _facts(view), sep="\n")
    console.print()


def _facts(view: View) -> Group:
    parts: list[RenderableType] = [Text(visible(each), "yellow") for each in view.notices]
    parts += [Text(WORDING["preliminary"], "yellow")] * view.is_preliminary
    for check in view.checks:
        parts.append(Text(f"Needs review: {check.title[0].lower()}{check.title[1:]}", "yellow"))
        parts += [Text(f"  “{view.quote(check.evidence)}”", "dim")] * bool(check.evidence)
    parts += [Text(visible(view.status), "green")] if view.status else []
    for verdict in view.verdicts:
        parts += [
            Text.assemble((verdict.title, "bold"), "  ", verdict.details, _sureness(verdict.confidence)),
            _lines(view, verdict.reasons),
        ]
        parts += [Text(" · ".join(verdict.notes), "dim")] if verdict.notes else []
    for heading, lines in view.groups:
        parts += [Text(f"\n{heading}", "bold"), _lines(view, lines)]
    if view.history:
        parts.append(Text("\nHistory", "bold"))
        parts += [
            Text.assemble(
                f"  {each.signed}: {each.what}",
                " (on an earlier text)" * (not each.is_current),
                f" (undone by {each.undone})" * bool(each.undone),
                style="dim" if each.undone else "",
            )
            for each in view.history
        ]
    return Group(*parts)


def _sureness(confidence: float | None) -> Text:
    return Text(f"  {words}" if (words := sureness(confidence)) else "", "yellow" if is_unsure(confidence) else "dim")


def _lines(view: View, lines: list[Line]) -> Table:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(overflow="fold")
    for line in lines:
        row = Text.assemble(line.title, f" · {line.details}" * bool(line.details))
        row.append_text(_sureness(line.confidence))
        row.append("  corrected" * line.corrected, "green")
        table.add_row(row.append(f"\n  “{view.quote(line.evidence)}”" * bool(line.evidence), "dim"))
    return table
