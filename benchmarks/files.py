"""Times each reader and writer beside a library's bare call, and at ten times the size."""

import csv
import json
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import simplejpeg
from inputs import NADIR
from measure import in_turns_ms, table
from pymavlink import mavutil
from workload import mixed_frames

import swath
from swath.imaging.decode import read_pixels
from swath.outputs.base import Record
from swath.outputs.choose import Destinations
from swath.telemetry.align import read_log
from swath_models.labels.folder import read_dataset
from tests.support.datasets import write

LABELS, NAMES = 2000, count()


def split_lines(path):
    return [line.split() for line in path.read_text().splitlines()]


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))


def every_message(path):
    return list(iter(mavutil.mavlink_connection(str(path)).recv_msg, None))


def telemetry(data, folder):
    for name, floor in {
        "srt/mavic3.srt": split_lines,
        "logs/airdata_folsom_jan.csv": rows_of,
        "mavlink/arducopter_gimbal_no_gps.tlog": every_message,
        "klv/truck_st0601.klv": None,
    }.items():
        usual = data.parent / "telemetry" / name
        head, body = b"", usual.read_bytes()
        if usual.suffix == ".csv":
            head, body = body[: (end := body.index(b"\n") + 1)], body[end:]
        (tenfold := folder / usual.name).write_bytes(head + body * 10)
        calls = [partial(read_log, path, (3840, 2160)) for path in (usual, tenfold)]
        yield f"Reading {len(body) / 1e3:.0f} kB of {usual.suffix}", calls, floor, [usual]


def label_files(number):
    corners = np.random.default_rng(0).integers(10, 3000, (number, 2)).tolist()
    voc = "<object><name>car</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}"
    voc = "".join(
        voc.format(x, y, x + 40, y + 20) + "</ymax></bndbox></object>" for x, y in corners
    )
    coco = {"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"id": 1, "name": "car"}]}
    coco["annotations"] = [
        {"image_id": 1, "category_id": 1, "bbox": [*at, 40, 20]} for at in corners
    ]
    dota = (f"{x} {y} {x + 40} {y} {x + 40} {y + 20} {x} {y + 20} car 0\n" for x, y in corners)
    return {
        "txt": "".join(dota),
        "xml": f"<annotation>{voc}</annotation>",
        "json": json.dumps(coco),
    }


def parse_json(path):
    return json.loads(path.read_text())


def labels(folder):
    for kind, floor in {"txt": split_lines, "xml": ElementTree.parse, "json": parse_json}.items():
        paths = [folder / f"{kind}{times}/a.{kind}" for times in (1, 10)]
        for times, path in zip((1, 10), paths, strict=True):
            write(path, label_files(times * LABELS)[kind])
        calls = [partial(read_dataset, path.parent) for path in paths]
        yield f"Reading {LABELS:,} labels of .{kind}", calls, floor, paths[:1]


def write_all(folder, suffix, answer, frames):
    (output,) = Destinations([folder / f"{next(NAMES)}{suffix}"], []).open(["car", "bus"], 10)
    with closing(output):
        for number in range(frames):
            output.add(Record(answer, {"source": "a.mp4", "frame": number, "time_s": number / 10}))


def dump_json(line, frames):
    return [json.dumps(line) for _ in range(frames)]


def decode_and_encode(jpeg):
    return simplejpeg.encode_jpeg(read_pixels(jpeg), 95, "RGB", "420")


def writers(data, folder):
    pose = replace(NADIR, altitude_m=128, yaw_deg=10, lat=46.8, lon=-92)
    frame = swath.Frame(mixed_frames([data])[1][0], pose, capture_time_s=0)
    with swath.Detector() as detector:
        (answer,) = detector.stream([frame])
    line, objects = answer.result.to_dict(), len(answer.result.detections)
    for suffix in (".jsonl", ".csv", ".geojson", ".kml"):
        calls = [partial(write_all, folder, suffix, answer, frames) for frames in (30, 300)]
        yield f"Writing 30 frames of {objects} objects to {suffix}", calls, dump_json, [line, 30]
    for suffix in (".jpg", ".mp4", ".yolo"):
        calls = [partial(write_all, folder, suffix, answer, frames) for frames in (1, 10)]
        yield f"Writing a 4K frame to {suffix}", calls, decode_and_encode, [frame.image]


def rows(data, folder):
    names = {
        split_lines: "`str.split`",
        rows_of: "`csv.reader`",
        every_message: "pymavlink's reader",
    }
    names |= {ElementTree.parse: "`ElementTree.parse`", parse_json: "`json.loads`"}
    names |= {dump_json: "`json.dumps`", decode_and_encode: "a JPEG's decode and encode"}
    for group in (telemetry(data, folder), labels(folder), writers(data, folder)):
        for name, calls, floor, arguments in group:
            floors = [partial(floor, *arguments)] if floor else []
            usual, tenfold, *bare = in_turns_ms(*calls, *floors, seconds=0.3)
            yield name, usual, names.get(floor, ""), *(bare or [""]), f"{tenfold / usual:.1f}×"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        header = ["Job", "ms", "Floor or peer", "Its ms", "Ten times the job"]
        table(header, rows(Path(sys.argv[1]), Path(name)))
