"""A scorer's figures: for each class, and by folder, altitude and angle."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

from swath.merging.index import Ints
from swath_models.evaluation.curve import Metric
from swath_models.evaluation.matching import Mask
from swath_models.evaluation.scorer import BACKGROUND, Scorer, Tally
from swath_models.labels.types import LabelledImage

_WORST = 8


def _tens(value: float | None) -> int | None:
    return None if value is None else round(abs(value) / 10) * 10


def _viewpoint(item: LabelledImage) -> tuple[Any, ...]:
    return _tens(item.pose.altitude_m), _tens(item.pose.pitch_deg)


_VIEWS: dict[str, tuple[Callable[[LabelledImage], tuple[Any, ...]], str]] = {
    "folder": (lambda item: (item.folder,), "{}"),
    "altitude": (lambda item: _viewpoint(item)[:1], "{} m"),
    "angle": (lambda item: _viewpoint(item)[1:], "{} deg"),
    "viewpoint": (_viewpoint, "{} m, {} deg"),
}


def class_figures(tally: Tally, images: Mask, metric: Metric) -> dict[str, Any]:
    curve, reported = tally.curve(images), tally.curve(images, reported=True)
    hits = int(reported.hits.sum())
    return {
        "labels": curve.labels,
        "ap50": curve.average_precision(metric),
        "ap75": tally.curve(images, 0.75).average_precision(metric),
        "found": hits,
        "false": len(reported.hits) - hits,
        "best_score": curve.best_score(),
    }


def _figures(scorer: Scorer, images: Mask, metric: Metric) -> dict[str, Any]:
    rows = {name: class_figures(tally, images, metric) for name, tally in scorer.tallies.items()}
    labelled = [rows[name] for name in scorer.classes if rows[name]["labels"]]
    return {
        "images": int(images.sum()),
        "map50": fmean(row["ap50"] for row in labelled) if labelled else None,
        "map75": fmean(row["ap75"] for row in labelled) if labelled else None,
        "classes": {name: rows[name] for name in scorer.classes},
        "groups": {name: rows[name] for name in scorer.groups},
    }


def _mistakes(scorer: Scorer) -> tuple[Ints, Ints]:
    """Return each image's missed objects and false boxes, at the thresholds."""
    missed, false = np.zeros((2, len(scorer.items)), np.int64)
    for tally in (scorer.tallies[name] for name in scorer.classes):
        hit, wrong = (tally.images[tally.reported & (tally.outcomes[0.5] == v)] for v in (1, 0))
        missed += tally.labels - np.bincount(hit, minlength=len(missed))
        false += np.bincount(wrong, minlength=len(false))
    return missed, false


def summarise(scorer: Scorer, metric: Metric) -> dict[str, Any]:
    """Return the content of `scores.json`. Altitudes and angles are grouped to the nearest ten."""
    views = {}
    for view, (key_of, caption) in _VIEWS.items():
        keys = [key_of(item) for item in scorer.items]
        if len(known := sorted({key for key in keys if None not in key})) > (view == "folder"):
            views[view] = {
                caption.format(*key): _figures(scorer, np.array([k == key for k in keys]), metric)
                for key in known
            }
    missed, false = _mistakes(scorer)
    worst = [i for i in np.argsort(-missed - false, kind="stable")[:_WORST] if missed[i] + false[i]]
    return {
        "task": scorer.task,
        "metric": metric,
        **_figures(scorer, np.ones(len(scorer.items), bool), metric),
        "by": views,
        "unscored_labels": dict(scorer.unscored),
        "confusion": {
            "names": [*scorer.classes, BACKGROUND],
            "counts": scorer.confusion().tolist(),
        },
        "worst": [
            {"image": str(scorer.items[i].path), "missed": int(missed[i]), "false": int(false[i])}
            for i in worst
        ],
    }
