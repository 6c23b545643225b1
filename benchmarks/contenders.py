"""What is timed. Each contender turns JPEG bytes and a pose into merged boxes."""

import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

import swath
from swath.backends.choose import load_backend
from swath.geometry.boxes import corners
from swath.imaging.decode import open_image
from swath.merging.nms import rotated_nms
from swath.model.candidates import decode_cells, least_value
from swath.model.card import InputContract
from swath.model.file import read_model

TILE, OVERLAP = 1024, 0.2
YOLO_FILES = {"pytorch": "yolo.pt", "onnxruntime": "yolo.onnx", "openvino": "yolo_openvino_model"}


class Contender:
    """`run` returns the boxes found and the pixels inferred, and adds to `stages_ms`."""

    def __init__(self):
        self.stages_ms = Counter()

    @contextmanager
    def stage(self, name):
        start = time.perf_counter()
        yield
        self.stages_ms[name] += (time.perf_counter() - start) * 1000

    def decode(self, jpeg, flag):
        with self.stage("decode"):
            return cv2.imdecode(np.frombuffer(jpeg, np.uint8), flag)

    def run(self, frames):
        return [self.detect(jpeg, pose) for jpeg, pose in frames]


class Swath(Contender):
    """One frame at a time as the peers work, or streamed so that stages overlap."""

    def __init__(self, streamed=False, use_pose=True):
        super().__init__()
        self.detector, self.streamed, self.use_pose = (
            swath.Detector(device="cpu"),
            streamed,
            use_pose,
        )

    def run(self, frames):
        frames = [swath.Frame(jpeg, pose if self.use_pose else None) for jpeg, pose in frames]
        if self.streamed:
            results = [answer.result for answer in self.detector.stream(frames, ignore_tags=True)]
        else:
            results = [
                self.detector.detect(frame.image, frame.pose, ignore_tags=True) for frame in frames
            ]
            for times in (result.times_ms for result in results):
                self.stages_ms.update({name: times[name] for name in ("decode", "cut", "infer")})
                self.stages_ms["merge"] += times["merge"]
        return [
            (result.detections.corners, result.detections.scores, result.plan.pixels)
            for result in results
        ]


class Supervision(Contender):
    def __init__(self, colour_flag):
        import supervision

        super().__init__()
        self.sv, self.colour_flag = supervision, colour_flag
        self.slicer = supervision.InferenceSlicer(
            self.on_tile, slice_wh=TILE, overlap_wh=round(TILE * OVERLAP)
        )

    def on_tile(self, tile):
        self.tiles += 1
        with self.stage("infer"):
            return self.infer(tile)

    def detect(self, jpeg, pose):
        self.tiles = 0
        found = self.slicer(self.decode(jpeg, self.colour_flag))
        points = found.data.get("xyxyxyxy", np.empty((0, 4, 2)))
        return points, found.confidence if len(found) else np.empty(0), self.tiles * TILE**2


class SupervisionYolo(Supervision):
    def __init__(self, folder, backend):
        from ultralytics import YOLO

        super().__init__(cv2.IMREAD_COLOR_BGR)
        self.model = YOLO(Path(folder, YOLO_FILES[backend]), task="obb")

    def infer(self, tile):
        return self.sv.Detections.from_ultralytics(self.model(tile, imgsz=TILE, verbose=False)[0])


class SupervisionSwathModel(Supervision):
    """The slicer round swath's network, backend, decoding and per-tile suppression."""

    def __init__(self, backend="auto", device="cpu", min_score=None):
        super().__init__(cv2.IMREAD_COLOR_RGB)
        model = read_model().with_card(input=InputContract(size=(TILE, TILE), batch=1))
        model = model.with_card(min_score=min_score or min(model.card.thresholds()))
        self.backend = load_backend(backend, model, device)

    def infer(self, tile):
        card, pixels = self.backend.card, self.backend.decode(open_image(tile), 1, print)
        (cells,) = self.backend.infer([pixels], least_value(card, card.min_score))
        found = decode_cells(cells, card, TILE, TILE)
        kept, boxes = rotated_nms(found.boxes, found.scores, card.iou_threshold)
        points = corners(boxes)
        return self.sv.Detections(
            xyxy=np.hstack([points.min(axis=1), points.max(axis=1)]),
            confidence=found.scores[kept],
            class_id=found.class_ids[kept],
            data={"xyxyxyxy": points},
        )


class SahiYolo(Contender):
    def __init__(self, folder, backend):
        from sahi import AutoDetectionModel

        super().__init__()
        path = str(Path(folder, YOLO_FILES[backend]))
        self.model = AutoDetectionModel.from_pretrained(
            "ultralytics", model_path=path, task="obb", image_size=TILE, device="cpu"
        )
        infer = self.model.perform_batch_inference

        def timed(images):
            self.tiles += len(images)
            with self.stage("infer"):
                infer(images)

        self.model.perform_batch_inference = timed

    def detect(self, jpeg, pose):
        from sahi.predict import get_sliced_prediction

        self.tiles = 0
        image = self.decode(jpeg, cv2.IMREAD_COLOR_RGB)
        found = get_sliced_prediction(image, self.model, TILE, TILE, OVERLAP, OVERLAP, verbose=0)
        boxes = found.object_prediction_list
        points = np.array([box.mask.segmentation[0][:8] for box in boxes]).reshape(-1, 4, 2)
        return points, np.array([box.score.value for box in boxes]), self.tiles * TILE**2


def export_yolo(folder):
    """Build YOLO26n-obb from its config, with DOTA's 15 classes and untrained weights."""
    from ultralytics import YOLO
    from ultralytics.nn.tasks import OBBModel

    model = YOLO("yolo26n-obb.yaml")
    model.model = OBBModel("yolo26n-obb.yaml", nc=15, verbose=False)
    model.model.task = "obb"
    model.save(Path(folder, "yolo.pt"))
    for kind in ("onnx", "openvino"):
        YOLO(Path(folder, "yolo.pt")).export(format=kind, imgsz=TILE)
