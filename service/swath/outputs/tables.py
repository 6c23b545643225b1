"""JSON lines, one a frame, and CSV, one row a detection."""

import csv
import json
from pathlib import Path
from typing import Any

from swath.geometry.ground import GROUND_FIELDS
from swath.outputs.base import Record

_COLUMNS = (
    "source", "frame", "time_s", "track_id", "label", "type", "score", "cx", "cy", "w", "h",
    "angle_deg", *GROUND_FIELDS, "estimated", "error",
)  # fmt: skip


class JsonLines:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8")

    def add(self, record: Record) -> None:
        print(json.dumps(record.line), file=self._file, flush=True)

    def close(self) -> None:
        self._file.close()


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from reading a name as a formula."""
    is_formula = isinstance(value, str) and value.lstrip(" \t\r\n").startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


class Csv:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", errors="replace", newline="")
        self._rows = csv.DictWriter(self._file, _COLUMNS, extrasaction="ignore")
        self._rows.writeheader()
        self._file.flush()

    def add(self, record: Record) -> None:
        line = record.line
        for box in line.get("detections", [{}]):  # a frame that failed has one row, with its error
            ground, kind = box.get("ground", {}), box.get("type", {}).get("name")
            estimated = int("estimate" in line) if ground else None
            row = line | box | ground | {"type": kind, "estimated": estimated}
            self._rows.writerow({name: _as_text(row.get(name)) for name in _COLUMNS})
        self._file.flush()

    def close(self) -> None:
        self._file.close()
