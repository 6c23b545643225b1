"""The report: one HTML file that needs nothing else."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import jinja2
import numpy as np

from swath.geometry.boxes import Floats
from swath.imaging.decode import read_pixels
from swath_models.evaluation.scorer import Scorer

_PICTURE_WIDTH = 1280


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


class Picture(NamedTuple):
    caption: str
    content: bytes
    kind: str = "png"

    @property
    def url(self) -> str:
        return f"data:image/{self.kind};base64,{base64.b64encode(self.content).decode()}"


def _cell(value: float | int | None) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def tables(summary: dict[str, Any]) -> list[Table]:
    """Return the figures for a person to read: by class, then by each view."""
    keys = ("labels", "ap50", "ap75", "found", "false", "best_score")
    named = summary["classes"] | {f"{name} (group)": row for name, row in summary["groups"].items()}
    rows = [[name, *(_cell(row[key]) for key in keys)] for name, row in named.items()]
    rows.append(
        ["mean of classes", "", _cell(summary["map50"]), _cell(summary["map75"]), "", "", ""]
    )
    result = [Table(["class", "labels", "AP50", "AP75", "found", "false", "best score"], rows)]
    for view, parts in summary["by"].items():
        header = [view, "images", "mAP50", "mAP75", *(f"{g} AP50" for g in summary["groups"])]
        result.append(Table(header, []))
        for name, part in parts.items():
            groups = (group["ap50"] for group in part["groups"].values())
            values = part["images"], part["map50"], part["map75"], *groups
            result[-1].rows.append([name, *map(_cell, values)])
    return result


def _drawn(path: Path, labelled: Floats, reported: Floats) -> bytes:
    pixels = cv2.cvtColor(read_pixels(path), cv2.COLOR_RGB2BGR)
    scale = min(2.0, _PICTURE_WIDTH / max(pixels.shape))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    for quads, colour in ((labelled, (255, 225, 0)), (reported, (0, 120, 255))):
        outlines = list((quads * scale * 16).astype(np.int32))
        cv2.polylines(pixels, outlines, True, colour, 1, cv2.LINE_AA, shift=4)
    return cv2.imencode(".jpg", pixels)[1].tobytes()


def pictures(scorer: Scorer, summary: dict[str, Any]) -> Iterator[Picture]:
    from swath_models import plots  # Matplotlib takes as long to load as a split to score

    every = np.ones(len(scorer.items), bool)
    curves = {name: tally.curve(every) for name, tally in scorer.tallies.items()}
    series = {name: (c.recall, c.precision) for name, c in curves.items() if c.labels}
    yield Picture("Precision and recall at IoU 0.5", plots.lines(series, "recall", "precision"))
    yield Picture("Confusion at the thresholds", plots.confusion(**summary["confusion"]))
    places = {str(item.path): number for number, item in enumerate(scorer.items)}
    for entry in summary["worst"]:
        item, found = scorer.items[at := places[entry["image"]]], scorer.found[at]
        if item.labels and item.path.is_file():
            shown = found.scores >= [scorer.thresholds[name] for name in found.names]
            caption = (
                f"{item.path.name}: {entry['missed']} missed, {entry['false']} false. "
                "Labels are blue, reported boxes orange."
            )
            yield Picture(caption, _drawn(item.path, item.labels.quads, found.quads[shown]), "jpeg")


def type_tables(summary: dict[str, Any]) -> list[Table]:
    keys = ("types", "accuracy", "answered", "right")
    rows = [[name, *(_cell(row[key]) for key in keys)] for name, row in summary["levels"].items()]
    return [Table(["level", "types", "class-normalised accuracy", "answered", "right"], rows)]


def type_pictures(summary: dict[str, Any]) -> Iterator[Picture]:
    from swath_models import plots

    for name, row in summary["levels"].items():
        yield Picture(f"Confusion of {name}", plots.confusion(**row["confusion"]))


def write_report(path: Path, title: str, shown: list[Table], figures: list[Picture]) -> None:
    source = Path(__file__).with_name("report.html.j2").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True).render(
        title=title, tables=shown, pictures=figures
    )
    path.write_text(page, "utf-8", "replace")
