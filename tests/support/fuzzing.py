"""swath's own parsers as fuzz targets. Each may refuse its input, and do nothing else."""

import json
import re
import tempfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from google.protobuf.message import DecodeError

import swath
from swath.backends.host import HostBackend
from swath.errors import InputError, ModelError
from swath.model.card import Card, parse_card
from swath.model.file import read_model
from swath.pipeline.engine import Engine
from swath.pipeline.survey import Survey
from swath.planning.planner import plan_frame
from swath.rpc import wire
from swath.server.settings import read_settings
from swath.telemetry.align import read_log
from swath.telemetry.timeline import pose_at
from swath.v1 import swath_pb2 as pb
from swath_models.labels.folder import read_dataset
from tests.support.images import RedNetwork, painted, save

DATA = Path(__file__).parents[3] / "shared/data"
POSE = {"altitude_m": 60, "pitch_deg": -45, "hfov_deg": 74, "yaw_deg": 10, "lat": 46.8, "lon": -92}
PIXELS = painted([(20, 16, 24, 10, 0)], (48, 32))
_NUMBER = re.compile(rb"-?\d+(\.\d+)?")
_ODD = [b"0", b"-1", b"1e308", b"-1e308", b"1e-320", b"nan", b"inf", b"9" * 30, b"9" * 400]
_ODD += [b"9" * 5000, b"", b"null", b"[]", b'"x"', b"true", b"{}", b"0.000001", b"99999"]


def mutate(data, rng):
    """Make a number odd, or change, drop or repeat some bytes."""
    numbers, at = list(_NUMBER.finditer(data)), rng.randrange(len(data) + 1)
    if numbers and rng.random() < 0.6:
        number = rng.choice(numbers)
        return data[: number.start()] + rng.choice(_ODD) + data[number.end() :]
    size = rng.choice([1, 1, 2, 8, 40])
    middle = rng.choice([rng.randbytes(size), b"", data[at : at + size] * rng.choice([2, 300])])
    return data[:at] + middle + data[at + size :]


@cache
def _folder():
    return tempfile.TemporaryDirectory()


def _file(name, data):
    path = Path(_folder().name, name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def telemetry(suffix, data):
    log = read_log(_file(f"log{suffix}", data), (3840, 2160))
    json.dumps(pose_at([log.timeline], (log.start_s or 0) + 0.5).known(), allow_nan=False)


def labels(suffix, data):
    _file(f"{suffix[1:]}/a.jpg", _jpeg())
    for item in read_dataset(_file(f"{suffix[1:]}/a{suffix}", data).parent):
        json.dumps(item.labels.quads.tolist() if item.labels else None, allow_nan=False)


def card(data):
    read = parse_card(data, Card)
    read.thresholds()
    for pose in (swath.Pose(), swath.Pose(**POSE)):
        plan_frame(1920, 1080, pose, read, read.gsd_for(()))


def settings(data):
    read_settings({"config": _file("swath.toml", data)}, {})


@cache
def _engine():
    return Engine(HostBackend(RedNetwork(), read_model().card))


@cache
def _jpeg():
    return save(PIXELS, "JPEG", 6)


def request(data):
    """After an ordinary frame, as the server takes it. A stage that crashes gives no InputError."""
    survey = Survey(_engine())
    survey.engine.backend.network.batches.clear()
    for content in (_requests()[0], data, data):
        with suppress(DecodeError):
            sent = pb.StreamRequest.FromString(content)
            time_s = sent.frame.capture_time_s if sent.frame.HasField("capture_time_s") else None
            result = survey.follow(survey.submit(*wire.unpack_frame(sent), time_s).result(), time_s)
            unpacked = wire.unpack_result(wire.pack_result(result), streamed=True)
            json.dumps(unpacked.to_dict(), allow_nan=False)


@cache
def _requests():
    raw = {"width": 48, "height": 32, "channels": 3, "data": PIXELS.tobytes()}
    options = {"min_score": 0.3, "gsd_m": 0.05, "classes": ["car"]}
    images = [{"encoded": save(PIXELS, kind, 6)} for kind in ("PNG", "JPEG")]
    images += [{"encoded": save(PIXELS[:8, :8], "TIFF")}, {"raw": raw}]
    frames = [{"pose": POSE, "capture_time_s": n / 10} | image for n, image in enumerate(images)]
    return [pb.StreamRequest(frame=frame, options=options).SerializeToString() for frame in frames]


def photo(data):
    _engine().backend.network.batches.clear()
    result = _engine().submit(data, None, swath.frames.Options()).result()
    json.dumps(result.to_dict(), allow_nan=False)


def _photos():
    """The real tags, on a tiny picture."""
    from PIL import Image

    for path in sorted(DATA.glob("telemetry/photos/*.jpg")):
        with Image.open(path) as image:
            exif = image.getexif()
            exif.get_ifd(0x8769).pop(0x927C, None)  # the maker's note is large, and never read
            yield save(PIXELS, "JPEG", exif=exif, xmp=image.info.get("xmp", b"").rstrip()[:6000])


def _starts(pattern, size=1500):
    return lambda: [path.read_bytes()[:size] for path in sorted(DATA.glob(pattern))]


_VOC = "<annotation><size><width>48</width><height>32</height></size><object><name>car</name>{}"
_VOC += "</object></annotation>"
_XML = [
    _VOC.format("<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>20</ymax></bndbox>"),
    _VOC.format("<robndbox><cx>9</cx><cy>9</cy><w>8</w><h>4</h><angle>0.5</angle></robndbox>"),
    '<annotations><image id="0" name="a.jpg"><box label="car" xtl="1" ytl="2" xbr="9" ybr="8" '
    'rotation="20"/><polygon label="bus" points="1,1;9,2;8,7;2,6"/></image></annotations>',
    '<annotations><track label="car"><box frame="0" outside="0" xtl="1" ytl="2" xbr="9" ybr="8"/>'
    "</track></annotations>",
]
_LINES = [
    "imagesource:x\ngsd:0.1\n1 2 20 2 20 9 1 9 car 0\n",
    "0 0.5 0.5 0.2 0.1\n1 0.2 0.2 0.1 0.1\n",
    "0 0.1 0.1 0.5 0.1 0.5 0.3 0.1 0.3\n",
    "4,5,20,10,1,4,0,0\n",
]
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 48, "height": 32}],
    "categories": [{"id": 2, "name": "car"}],
    "annotations": [
        {"image_id": 1, "category_id": 2, "bbox": [1, 2, 9, 4], "iscrowd": 0},
        {"image_id": 1, "category_id": 2, "segmentation": [[1, 1, 9, 2, 8, 7, 2, 6]]},
    ],
}
_BRIEF_CARD = {"accuracy": {"a": 0.5}, "training_data": (), "limits": ()}
_SYSTEMD = Path(__file__).parents[2] / "deploy/systemd/swath.toml"
TARGETS = {
    "srt": (partial(telemetry, ".srt"), _starts("telemetry/srt/*.srt", 700)),
    "csv": (partial(telemetry, ".csv"), _starts("telemetry/logs/*.csv", 6000)),
    "klv": (partial(telemetry, ".klv"), _starts("telemetry/klv/*.klv")),
    "tlog": (partial(telemetry, ".tlog"), _starts("telemetry/mavlink/*.tlog", 3000)),
    "photo": (photo, _photos),
    "lines": (partial(labels, ".txt"), lambda: map(str.encode, _LINES)),
    "xml": (partial(labels, ".xml"), lambda: map(str.encode, _XML)),
    "coco": (partial(labels, ".json"), lambda: [json.dumps(COCO).encode()]),
    "card": (card, lambda: [read_model().with_card(**_BRIEF_CARD).card.model_dump_json().encode()]),
    "settings": (settings, lambda: [_SYSTEMD.read_bytes()]),
    "request": (request, _requests),
}
"""Each one's function, and what gives its seeds."""


def attempt(name, data):
    """Return whether the input was taken."""
    try:
        TARGETS[name][0](data)
    except (InputError, ModelError):
        return False
    return True
