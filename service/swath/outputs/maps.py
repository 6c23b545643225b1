"""GeoJSON and KML."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from swath.outputs.base import Record
from swath.outputs.features import Feature, Features

_WRITE_EVERY_S = 1.0
_log = logging.getLogger(__name__)


def _geojson(feature: Feature) -> str:
    points = feature.points
    geometry: dict[str, Any] | None = {"type": "LineString", "coordinates": points}
    if feature.kind == "footprint":
        geometry = {"type": "Polygon", "coordinates": [points]}
    elif len(points) < 2:
        geometry = {"type": "Point", "coordinates": points[0]} if points else None
    properties = {"kind": feature.kind} | feature.properties
    return json.dumps({"type": "Feature", "geometry": geometry, "properties": properties})


def _xml_text(value: object) -> str:
    """XML has no way to write control characters."""
    return escape(re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", str(value)))


def _kml(feature: Feature) -> str:
    known, places = feature.properties, " ".join(f"{lon},{lat}" for lon, lat in feature.points)
    shape = f"<coordinates>{places}</coordinates>"
    if feature.kind == "footprint":
        shape = f"<outerBoundaryIs><LinearRing>{shape}</LinearRing></outerBoundaryIs>"
        shape = f"<Polygon>{shape}</Polygon>"
    elif len(feature.points) > 1:
        shape = f"<LineString><tessellate>1</tessellate>{shape}</LineString>"
    else:
        shape = f"<Point>{shape}</Point>" if places else ""
    name = f"{known.get('label', feature.kind)} {known.get('track_id', '')}".strip()
    data = "".join(
        f"<Data name={quoteattr(k)}><value>{_xml_text(v)}</value></Data>" for k, v in known.items()
    )
    return (
        f"<Placemark><name>{_xml_text(name)}</name><styleUrl>#swath</styleUrl>"
        f"<ExtendedData>{data}</ExtendedData>{shape}</Placemark>"
    )


class MapFormat(NamedTuple):
    start: str
    entry: Callable[[Feature], str]
    between: str
    end: str


GEOJSON = MapFormat('{"type": "FeatureCollection", "features": [\n', _geojson, ",\n", "\n]}\n")
KML = MapFormat(
    '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>'
    '<Style id="swath"><PolyStyle><fill>0</fill></PolyStyle></Style>\n',
    _kml,
    "\n",
    "\n</Document></kml>\n",
)


class Map:
    """Each write leaves a whole file. The next replaces its tail: open tracks and the end."""

    def __init__(self, path: Path, form: MapFormat) -> None:
        self._path, self._form, self._features = path, form, Features()
        self._file = path.open("wb", buffering=0)
        self._done: list[Feature] = []
        self._final = self._size = self._count = self._unplaced = 0
        self._written_s = 0.0
        self._write(form.start)

    def _entries(self, features: Iterable[Feature], before: int) -> str:
        return "".join(
            self._form.between * (n > 0) + self._form.entry(f)
            for n, f in enumerate(features, before)
        )

    def _write(self, start: str = "") -> None:
        final = (start + self._entries(self._done, self._count)).encode()
        self._count += len(self._done)
        self._unplaced += sum(not feature.points for feature in self._done)
        tail = (self._entries(self._features.open.values(), self._count) + self._form.end).encode()
        self._file.seek(self._final)
        # One write, padded over the old tail, so that a kill cannot fall between two steps.
        self._file.write((final + tail).ljust(self._size - self._final))
        self._final += len(final)
        self._size = self._file.truncate(self._final + len(tail))
        self._done, self._written_s = [], time.monotonic()

    def add(self, record: Record) -> None:
        self._done += self._features.add(record)
        if not self._features.open or time.monotonic() - self._written_s > _WRITE_EVERY_S:
            self._write()

    def close(self) -> None:
        self._done += self._features.open.values()
        self._features.open.clear()
        self._write()
        self._file.close()
        if self._unplaced:
            _log.warning(
                "%s: %d objects have no position, and so no shape", self._path, self._unplaced
            )
