"""The figures as Markdown."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from benchmarks.speed.figures import Figure, Figures, Key
from benchmarks.speed.rivals import PEERS
from benchmarks.speed.single_reports import FORMS, LENGTHS
from benchmarks.speed.texts import CHARACTERS
from benchmarks.speed.throughput import COMMANDS

_TITLES = COMMANDS | {name: peer.title for name, peer in PEERS.items()}
_LANGUAGES = {"zh": "Chinese", "en": "English", "es": "Spanish"}


def markdown(figures: Figures) -> str:
    parts = [
        "\n".join(f"- {figure.note}" for key, figure in figures.items() if key.section == "about"),
        *(table for language in CHARACTERS for table in _throughput(figures, language)),
        _ratios(figures),
        _start(figures),
        _length(figures),
        _stored(figures),
        "\n".join(_remarks(figures)),
    ]
    return "\n\n".join(filter(None, parts))


def _remarks(figures: Figures) -> Iterator[str]:
    for key, figure in figures.items():
        what = " ".join(map(str, filter(None, key)))
        if figure.failure:
            yield f"- Failed: {what}: {figure.failure}"
        if figure.refused:
            yield f"- {what}: {figure.refused:,} read in full and then quarantined as no chest CT"


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"### {title}\n", f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) * bool(lines)


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _whole(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def _cell(figure: Figure | None, show: Callable[[Figure], str]) -> str:
    return "" if figure is None else "failed" if figure.failure else show(figure)


def _seconds(figure: Figure) -> str:
    return _number(figure.seconds)


def _memory(figure: Figure) -> str:
    return _whole(figure.peak_mb) + (f" + {_whole(figure.server_mb)}" if figure.server_mb else "")


def _sizes(figures: Figures, language: str) -> list[int]:
    return sorted({key.size for key in figures if key.section == "throughput" and key.language == language})


def _throughput(figures: Figures, language: str) -> Iterator[str]:
    if not (sizes := _sizes(figures, language)):
        return
    rows = []
    for name, title in _TITLES.items():
        row = {size: figures.get(Key("throughput", name, language, size)) for size in sizes}
        if largest := next(filter(None, reversed(row.values())), None):
            cells = [_cell(figure, lambda each, size=size: _rate(each, size)) for size, figure in row.items()]
            rows.append([title, *cells, _whole(largest.sample), _number(largest.found)])
    described = [_cell(figures.get(Key("texts", "reports", language, size)), lambda each: each.note) for size in sizes]
    rows.append(["Characters a report; share in distinct sentences", *described, "", ""])
    yield _table(
        f"{_LANGUAGES[language]}: reports a second (peak MB + PostgreSQL's; ~ is scaled up from the sample)",
        ["Reports", *map(_whole, sizes), "Sample", "Found a report"],
        rows,
    )


def _rate(figure: Figure, size: int) -> str:
    return f"{'~' if figure.sample else ''}{_number(size / figure.seconds)} ({_memory(figure)})"


def _ratios(figures: Figures) -> str:
    """Each command at the largest size at which it ran, against the peers at that size."""
    rows = []
    for name, title in COMMANDS.items():
        for language in CHARACTERS:
            keys = [Key("throughput", name, language, size) for size in _sizes(figures, language)]
            if key := max((key for key in keys if not figures.lacks(key)), default=None):
                peers = (key._replace(name=peer) for peer in PEERS)
                ratios = [
                    "" if figures.lacks(peer) else f"{_number(figures[peer].seconds / figures[key].seconds)}×"
                    for peer in peers
                ]
                rows += [[title, _LANGUAGES[language], _whole(key.size), *ratios]] * any(ratios)
    header = ["Command", "Language", "Reports", *(peer.title for peer in PEERS.values())]
    return _table("Times as fast as each peer", header, rows)


def _start(figures: Figures) -> str:
    rows = (
        [key.name, _LANGUAGES.get(key.language, ""), _cell(figure, _seconds)]
        for key, figure in figures.items()
        if key.section == "start"
    )
    return _table("A cold start", ["Command", "Language", "Seconds"], rows)


def _length(figures: Figures) -> str:
    rows = []
    for language in CHARACTERS:
        for form in FORMS:
            keys = [Key("length", form, language, length) for length in LENGTHS]
            if not any(map(figures.lacks, keys)):
                shorter, longer = (figures[key] for key in keys)
                numbers = shorter.cpu_seconds, longer.cpu_seconds, longer.cpu_seconds / shorter.cpu_seconds
                rows.append([_LANGUAGES[language], form, *map(_number, numbers), _seconds(longer), _memory(longer)])
    lengths = (f"{length:,} characters, CPU seconds" for length in LENGTHS)
    header = ["Language", "Text", *lengths, "Ratio", "The longer by command, seconds", "Peak MB"]
    return _table("Long reports", header, rows)


def _stored(figures: Figures) -> str:
    rows = (
        [key.name, _whole(key.size), _cell(figure, _seconds), _whole(figure.found), _memory(figure)]
        for key, figure in figures.items()
        if key.section == "stored"
    )
    return _table("A full registry", ["Job", "Stored reports", "Seconds", "Rows", "Peak MB + PostgreSQL's"], rows)
