"""The pictures of a training experiment. The file's suffix chooses PNG, SVG or PDF."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from extractor.labelled.metrics import Scores

# Okabe and Ito's, which colour-blind readers can tell apart, and then two more for a long table of ablations.
_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#000000",
    "#999999",
    "#6A3D9A",
)
_DASHES = ("-", "--", "-.", ":")
_CHINESE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Microsoft YaHei", "PingFang SC")
_LOG_SCALE_RATIO = 20  # of the highest loss to the lowest, past which a linear axis hides the late epochs


def plot_losses(
    curves: Mapping[str, Sequence[Sequence[float]]], path: Path, title: str = "", loss_name: str = "Loss"
) -> Figure:
    """Each variant's loss by epoch, from its runs: their mean while all of them last, and each run faintly."""
    with rc_context(_style()):  # type: ignore[arg-type]
        figure, axes = _canvas(4.2, title)
        for number, (name, runs) in enumerate(curves.items()):
            colour = _COLOURS[number % len(_COLOURS)]
            for run in runs if len(runs) > 1 else ():
                axes.plot(range(1, len(run) + 1), run, color=colour, alpha=0.3, linewidth=0.8)
            # Past the first early stop, a mean would jump as runs drop out of it.
            means = [fmean(losses) for losses in zip(*runs, strict=False)]
            label = f"{name} (mean of {len(runs)} runs)" if len(runs) > 1 else name
            dashes = _DASHES[number % len(_DASHES)]
            axes.plot(range(1, len(means) + 1), means, f"o{dashes}", color=colour, markersize=3, label=label)
        losses = [loss for runs in curves.values() for run in runs for loss in run]
        if 0 < min(losses, default=0) < max(losses, default=0) / _LOG_SCALE_RATIO:
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel="Epoch", ylabel=loss_name)
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
        return _saved(figure, path)


def plot_f1_by_type(scores: Mapping[str, Sequence[Scores]], path: Path, title: str = "") -> Figure:
    """Each variant's F1 for each gold type, the commonest on top: the mean and standard deviation of its runs."""
    support: dict[str, int] = {}
    for run in (run for runs in scores.values() for run in runs):
        for label, figures in run.by_type.items():
            support[label] = max(figures.support, support.get(label, 0))
    labels = sorted(filter(support.__getitem__, support), key=lambda label: (-support[label], label))
    height = 0.8 / len(scores)
    with rc_context(_style()):  # type: ignore[arg-type]
        figure, axes = _canvas(1.6 + len(labels) * (0.12 + 0.16 * len(scores)), title)
        for number, (name, runs) in enumerate(scores.items()):
            # A fold with none of a type says nothing about it.
            f1s = [
                [100 * run.by_type[label].f1 for run in runs if label in run.by_type and run.by_type[label].support]
                for label in labels
            ]
            bars = axes.barh(
                [row - 0.4 + (number + 0.5) * height for row in range(len(labels))],
                [fmean(each or [0]) for each in f1s],
                height,
                xerr=[stdev(each) if len(each) > 1 else 0 for each in f1s] if len(runs) > 1 else None,
                error_kw={"linewidth": 0.8},
                color=_COLOURS[number % len(_COLOURS)],
                label=name,
            )
            axes.bar_label(bars, [f"{fmean(each):.1f}" if each else "" for each in f1s], padding=3, fontsize=8)
        axes.set_yticks(range(len(labels)), [f"{label} ({support[label]:,})" for label in labels])
        spread = ", mean ± standard deviation of the runs" if any(len(runs) > 1 for runs in scores.values()) else ""
        axes.set(xlim=(0, 108), ylim=(len(labels) - 0.4, -0.6), xlabel=f"F1 (%){spread}", ylabel="Type (gold entities)")
        axes.grid(axis="x", alpha=0.3)
        figure.legend(loc="outside lower center", ncols=min(3, len(scores)), frameon=False)
        return _saved(figure, path)


def _style() -> dict[str, object]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)],
        "text.parse_math": False,  # a label may hold $
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
    }


def _canvas(inches_high: float, title: str) -> tuple[Figure, Axes]:
    figure = Figure((7.5, inches_high), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(title)
    return figure, axes


def _saved(figure: Figure, path: Path) -> Figure:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
    return figure
