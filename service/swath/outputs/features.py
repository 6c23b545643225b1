"""Turns a stream's boxes into things for a map: one for each object, and footprints."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from swath.geometry.attitude import wrapped
from swath.outputs.base import Record
from swath.tracking.tracker import KEPT_S

_FOOTPRINT_EVERY_S = 2.0
_STEP_M, _MOVING_M_S = 2.0, 1.0


@dataclass
class Feature:
    kind: Literal["object", "footprint"]
    properties: dict[str, Any]
    points: list[tuple[float, float]] = field(default_factory=list)
    """Longitude and latitude. A moving object has its path, and one with no position nothing."""

    def extend(self, lon: float, lat: float) -> None:
        """Longitudes run on past 180, so that a line does not go round the world."""
        start = self.points[0][0] if self.points else lon
        self.points.append((round(start + wrapped(lon - start), 7), lat))


def _gap_m(point: tuple[float, float], lon: float, lat: float) -> float:
    east_deg = wrapped(lon - point[0]) * math.cos(math.radians(lat))
    return 111_200 * math.hypot(east_deg, lat - point[1])


def _update(feature: Feature, box: dict[str, Any], line: dict[str, Any]) -> None:
    """An object has the values of its best view, and its top speed."""
    known, ground = feature.properties, dict(box.get("ground", {}))
    lat, lon, speed = (ground.pop(name, None) for name in ("lat", "lon", "speed_m_s"))
    if is_best := box["score"] > known.get("score", -1):
        known |= {"label": box["label"], "score": box["score"], **ground}
        known |= {"type": box["type"]["name"]} if "type" in box else {}
        known |= {"estimated": "estimate" in line} if ground else {}
    if speed is not None:
        known["top_speed_m_s"] = max(speed, known.get("top_speed_m_s", 0))
    if "time_s" in line:
        known["first_s"], known["last_s"] = known.get("first_s", line["time_s"]), line["time_s"]
    known["frames"] = known.get("frames", 0) + 1
    if lat is None:
        return
    if is_best and len(feature.points) == 1 and known.get("top_speed_m_s", 0) < _MOVING_M_S:
        feature.points.clear()
    moving = (speed or 0) >= _MOVING_M_S
    if not feature.points or (moving and _gap_m(feature.points[-1], lon, lat) > _STEP_M):
        feature.extend(lon, lat)


class Features:
    def __init__(self) -> None:
        self.open: dict[int, Feature] = {}
        """The objects of a video that may still be seen again, by id."""
        self._in_photos: set[int] = set()
        self._outlined_s = -math.inf

    def add(self, record: Record) -> list[Feature]:
        """Return the features that can no longer change."""
        line, done = record.line, list[Feature]()
        time_s = line.get("time_s")
        if "footprint" in line and (
            time_s is None or time_s - self._outlined_s >= _FOOTPRINT_EVERY_S
        ):
            self._outlined_s = time_s or 0
            done.append(outline := Feature("footprint", dict(record.head)))
            for lat, lon in (*line["footprint"], line["footprint"][0]):
                outline.extend(lon, lat)
        for box in line.get("detections", ()):
            number = box.get("track_id")
            if number in self._in_photos:
                continue
            feature = self.open.get(number) or Feature("object", {"source": line["source"]})
            feature.properties |= {"track_id": number} if number else {}
            _update(feature, box, line)
            if time_s is not None:
                self.open[number] = feature
            else:
                done.append(feature)
                self._in_photos.update([number] if number else ())
        if time_s is not None:
            ended = [
                n for n, f in self.open.items() if time_s - f.properties["last_s"] > 2 * KEPT_S
            ]
            done += map(self.open.pop, ended)
        return done
