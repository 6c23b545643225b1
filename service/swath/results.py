"""What swath returns: the same types in process and from a server."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swath.errors import InputError
from swath.geometry.boxes import Floats, corners
from swath.geometry.ground import GROUND_FIELDS, POSITION
from swath.planning.plan import Plan
from swath.pose import Estimate, Pose

STAGES = ("decode", "plan", "cut", "wait", "infer", "merge", "locate", "classify", "track")


@dataclass(frozen=True, eq=False)
class Types:
    """A classifier's answer for each box: the deepest type that it is confident of."""

    ids: NDArray[np.int32]
    """Index `names` and `levels`; -1 where it gives no answer."""
    scores: NDArray[np.float32]
    names: tuple[str, ...]
    levels: tuple[str, ...]

    @property
    def labels(self) -> NDArray[np.str_]:
        """Each box's type, or an empty string."""
        return np.array([*self.names, ""])[self.ids]

    def to_dict(self, row: int) -> dict[str, Any]:
        at = self.ids[row]
        score = round(float(self.scores[row]), 4)
        return {"name": self.names[at], "level": self.levels[at], "score": score}


@dataclass(frozen=True, eq=False)
class Detections:
    """Oriented boxes as parallel arrays, best first. A mask, slice or index list selects rows."""

    boxes: NDArray[np.float32]
    """(N, 5): cx, cy, w, h and angle_deg, as `swath.geometry.boxes` defines them."""
    scores: NDArray[np.float32]
    class_ids: NDArray[np.int32]
    class_names: tuple[str, ...]
    """The model's classes, which `class_ids` index."""
    ground: Floats
    """(N, 6): length_m, width_m, lat, lon, bearing_deg and speed_m_s; NaN where not known."""
    types: Types | None = None
    """Present where a classifier runs."""
    track_ids: NDArray[np.int64] | None = None
    """Present in a stream. They count from 1; 0 is a box in a photo that has no position."""

    def __post_init__(self) -> None:
        count = len(self.scores)
        shapes = self.boxes.shape, self.class_ids.shape, self.ground.shape
        if shapes != ((count, 5), (count,), (count, len(GROUND_FIELDS))):
            raise InputError(f"{count} scores do not match boxes, class_ids and ground of {shapes}")

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Detections":
        at = np.atleast_1d(np.arange(len(self))[rows])
        types = self.types and replace(
            self.types, ids=self.types.ids[at], scores=self.types.scores[at]
        )
        columns = self.boxes[at], self.scores[at], self.class_ids[at]
        ids = None if self.track_ids is None else self.track_ids[at]
        return Detections(*columns, self.class_names, self.ground[at], types, ids)

    @property
    def labels(self) -> NDArray[np.str_]:
        """Each box's class name."""
        return np.array(self.class_names)[self.class_ids]

    @property
    def captions(self) -> list[str]:
        """Each box's class, with its type where that says more."""
        labels = self.labels.tolist()
        pairs = zip(labels, self.types.labels.tolist() if self.types else labels, strict=True)
        return [label if kind in ("", label) else f"{label} ({kind})" for label, kind in pairs]

    @property
    def corners(self) -> Floats:
        """(N, 4, 2) corners, clockwise on screen."""
        return corners(self.boxes)

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return the `detections` of the JSON format."""
        boxes = self.boxes.astype(float).round(2)
        boxes[boxes[:, 4] >= 90, 4] = -90  # rounding must not leave the angle's range
        scores = self.scores.astype(float).round(4)
        grounds = self.ground.round(2)
        grounds[:, POSITION] = self.ground[:, POSITION].round(7)
        rows: list[dict[str, Any]] = []
        for label, score, box, ground in zip(
            self.labels.tolist(), scores.tolist(), boxes.tolist(), grounds.tolist(), strict=True
        ):
            row = {"label": label, "score": score}
            row.update(zip(("cx", "cy", "w", "h", "angle_deg"), box, strict=True))
            if known := {
                k: v for k, v in zip(GROUND_FIELDS, ground, strict=True) if math.isfinite(v)
            }:
                row["ground"] = known
            if self.types and self.types.ids[len(rows)] >= 0:
                row["type"] = self.types.to_dict(len(rows))
            if self.track_ids is not None and (number := int(self.track_ids[len(rows)])):
                row["track_id"] = number
            rows.append(row)
        return rows


@dataclass(frozen=True, eq=False)
class Result:
    """Everything known about one frame."""

    width: int
    height: int
    pose: Pose
    plan: Plan
    """The tiles that went through the network."""
    detections: Detections
    times_ms: dict[str, float]
    """Each of `STAGES`, and the `total` from admission to result."""
    warnings: tuple[str, ...] = ()
    """Such as a model's cap on boxes being reached, or a GPU's decoder refusing the file."""
    footprint: Floats | None = None
    """(K, 2): the latitudes and longitudes round the ground in view."""
    estimate: Estimate | None = None
    """Present where the plan and `ground` follow the cars in view, in place of the pose."""
    counts: dict[str, int] | None = None
    """In a stream: the distinct objects of each class so far."""
    thumbnail: NDArray[np.uint8] | None = field(default=None, repr=False)
    is_weak: NDArray[np.bool_] | None = field(default=None, repr=False)
    """For the tracker, which takes both: a small picture, and the boxes under the threshold."""

    def to_dict(self) -> dict[str, Any]:
        """Return a line of the JSON format, without its `source`."""
        return {
            "width": self.width,
            "height": self.height,
            **({"pose": self.pose.known()} if self.pose.known() else {}),
            **({"estimate": self.estimate.known()} if self.estimate else {}),
            **({} if self.footprint is None else {"footprint": self.footprint.round(7).tolist()}),
            "plan": self.plan.to_dict(),
            "detections": self.detections.to_dicts(),
            **({} if self.counts is None else {"counts": self.counts}),
            "times_ms": {stage: round(ms, 2) for stage, ms in self.times_ms.items()},
            **({"warnings": list(self.warnings)} if self.warnings else {}),
        }
