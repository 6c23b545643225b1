"""Plots AP against time a frame, for swath and for the peers' slicers with swath's model."""

import sys
from pathlib import Path

import numpy as np
from accuracy import posed_images, vehicle_figures
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter
from measure import table
from worker import Worker

from swath_models.evaluation.found import Found
from swath_models.evaluation.predict import CURVE_MIN_SCORE

SLICES = [(1024, 0.0), (1024, 0.2), (640, 0.2)]
SERIES = {
    "swath": {f"{cm} cm": ("Swath", {"gsd_m": cm / 100}) for cm in (20, 14, 10, 7)},
    "swath, no pose": {"grid": ("Swath", {"use_pose": False})},
    **{
        name: {f"{t}, {o:.0%}": (f"{kind}SwathModel", {"tile": t, "overlap": o}) for t, o in SLICES}
        for name, kind in (("supervision", "Supervision"), ("SAHI", "Sahi"))
    },
}


def point(items, kind, options):
    """Time is taken at the default threshold, and AP from a second run down to a low one."""
    files = [(str(item.path), item.pose.known()) for item in items]
    with Worker(kind, **options) as worker:
        worker.ask(files=files if kind == "Swath" else files[:1])
        ms = worker.ask(files=files)["ms"]
    with Worker(kind, min_score=CURVE_MIN_SCORE, **options) as worker:
        pairs = worker.ask(files=files)["found"]
    found = [
        Found(np.reshape(p, (-1, 4, 2)), np.full(len(s), "car"), np.array(s)) for p, s in pairs
    ]
    return ms, *vehicle_figures(items, found)[1:]


def plot(points, path):
    axes = (figure := Figure((7.5, 4.2))).subplots()
    for number, (name, own) in enumerate(points.items()):
        times, scores, *_ = zip(*own.values(), strict=True)
        (line,) = axes.plot(times, scores, "os^D"[number] + "-" * (number == 0), label=name)
        for label, (ms, score, *_) in own.items():
            style = {
                "textcoords": "offset points",
                "fontsize": 8,
                "ha": "right" if number % 2 else "left",
                "color": line.get_color(),
            }
            axes.annotate(label, (ms, score), (-6 if number % 2 else 6, -2), **style)
    axes.set(xscale="log", xlabel="ms a frame", ylabel="vehicle AP50", xticks=[100, 200, 400, 800])
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.margins(x=0.17)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center")
    figure.savefig(path, dpi=110, bbox_inches="tight")


def main(data):
    items = posed_images(data)
    points = {n: {k: point(items, *entry) for k, entry in own.items()} for n, own in SERIES.items()}
    plot(points, Path(__file__).parents[1] / "docs/tradeoff.png")
    rows = (
        (name, label, ms, *(f"{value:.3f}" for value in values))
        for name, own in points.items()
        for label, (ms, *values) in own.items()
    )
    table(["", "GSD, or tile and overlap", "ms a frame", "AP50", "Recall", "Precision"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
