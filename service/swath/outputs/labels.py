"""A data set of the frames and what was found in them, to correct and to train on."""

import json
from collections.abc import Sequence
from pathlib import Path

from swath.imaging.draw import save_picture
from swath.outputs.base import Record
from swath.outputs.pictures import Names


class Labels:
    """Pictures are written upright, as the boxes are, whatever orientation their file had."""

    def __init__(self, folder: Path, classes: Sequence[str], *, is_yolo: bool) -> None:
        self._folder, self._is_yolo, self._names = folder, is_yolo, Names(Path.exists)
        self._texts = folder / ("labels" if is_yolo else "labelTxt")
        self._texts.mkdir(parents=True)
        if is_yolo:
            listing = f"train: images\nval: images\nnames: {json.dumps(list(classes))}\n"
            (folder / "data.yaml").write_text(listing)

    def add(self, record: Record) -> None:
        if not (result := record.answer.result):
            return
        found, path = (
            result.detections,
            self._names.new(self._folder / "images", record.stem, ".jpg"),
        )
        if self._is_yolo:
            quads = (found.corners / (result.width, result.height)).clip(0, 1).round(6)
            ends = [(f"{number} ", "") for number in found.class_ids]
        else:
            quads = found.corners.round(1)
            ends = [("", f" {'-'.join(label.split())} 0") for label in found.labels]
        lines = [
            f"{start}{' '.join(map(str, quad))}{end}\n"
            for quad, (start, end) in zip(quads.reshape(-1, 8).tolist(), ends, strict=True)
        ]
        (self._texts / f"{path.stem}.txt").write_text("".join(lines), "utf-8")
        save_picture(path, record.pixels)

    def close(self) -> None:
        pass
