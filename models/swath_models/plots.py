"""Figures, as PNG. Names in them are users' text, so none is read as a formula."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swath.geometry.boxes import Floats


@contextmanager
def _axes(png: io.BytesIO, size: tuple[float, float] = (6.4, 4.8)) -> Iterator[Axes]:
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure(size)
        yield figure.subplots()
        figure.savefig(png, format="png", dpi=110, bbox_inches="tight")


def lines(series: Mapping[str, tuple[Floats, Floats]], x_label: str, y_label: str) -> bytes:
    with _axes(png := io.BytesIO()) as axes:
        drawn = [
            axes.plot(x, y, linestyle=("-", "--", ":")[number // 10 % 3])[0]
            for number, (x, y) in enumerate(series.values())
        ]
        axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, None), ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend(drawn, list(series), loc="upper left", bbox_to_anchor=(1, 1))
    return png.getvalue()


def losses(curve: Sequence[Mapping[str, float]]) -> bytes:
    """Plot each loss by step, as the means of up to 200 stretches."""
    parts = np.array_split(np.arange(len(curve)), min(len(curve), 200))
    steps = np.array([part[-1] + 1.0 for part in parts])
    series = {
        name: (steps, np.array([np.mean([curve[i][name] for i in part]) for part in parts]))
        for name in curve[0]
    }
    return lines(series, "step", "loss")


def confusion(names: Sequence[str], counts: Sequence[Sequence[int]]) -> bytes:
    """Shade each cell by its share of its row."""
    table, side = np.array(counts), min(3 + 0.35 * len(names), 18)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    with _axes(png := io.BytesIO(), (side, side)) as axes:
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=60, ha="right")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="reported", ylabel="labelled")
        for row, column in np.argwhere(table) if len(names) <= 40 else ():
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(table[row, column]), ha="center", va="center", color=colour)
    return png.getvalue()
