"""What is timed. Each contender turns JPEG bytes and a pose into merged boxes."""

import io
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import Image

import swath
from swath.backends.choose import load_backend
from swath.geometry.boxes import corners
from swath.imaging.cut import PAD_VALUE
from swath.imaging.decode import open_image
from swath.merging.nms import rotated_nms
from swath.model.candidates import decode_cells, least_value
from swath.model.card import InputContract
from swath.model.file import read_model
from swath.planning.planner import plan_frame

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

    def __init__(self, streamed=False, use_pose=True, **options):
        super().__init__()
        self.detector, self.options = swath.Detector(device="cpu"), options | {"ignore_tags": True}
        self.streamed, self.use_pose = streamed, use_pose

    def run(self, frames):
        frames = [swath.Frame(jpeg, pose if self.use_pose else None) for jpeg, pose in frames]
        if self.streamed:
            results = [answer.result for answer in self.detector.stream(frames, **self.options)]
        else:
            results = [self.detector.detect(f.image, f.pose, **self.options) for f in frames]
            for times in (result.times_ms for result in results):
                self.stages_ms.update({n: times[n] for n in ("decode", "cut", "infer", "merge")})
        return [(r.detections.corners, r.detections.scores, r.plan.pixels) for r in results]


class Floor(Contender):
    """One library call to decode, as small as the plan allows, and the network on its shapes."""

    def __init__(self, model=None, backend="auto", device="cpu"):
        super().__init__()
        self.backend, self.inputs = load_backend(backend, read_model(model), device), {}

    def plan(self, width, height, pose):
        return plan_frame(width, height, pose, self.backend.card)

    def infer(self, plan):
        for tile, *_ in plan.sheets:
            if (shape := (tile.height, tile.width, 3)) not in self.inputs:
                noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
                self.inputs[shape] = self.backend.decode(open_image(noise), 1, print)
            self.backend.infer([self.inputs[shape]], np.inf)

    def detect(self, image, pose):
        is_raw = isinstance(image, np.ndarray)
        width, height = image.shape[1::-1] if is_raw else Image.open(io.BytesIO(image)).size
        plan = self.plan(width, height, pose)
        if not is_raw and image.startswith(b"\xff\xd8"):
            factor = next(n for n in (8, 4, 2, 1) if n * max(t.scale for t in plan.tiles) <= 1)
            with self.stage("decode"):
                simplejpeg.decode_jpeg(
                    image, min_width=width // factor, min_height=height // factor
                )
        elif not is_raw:
            self.decode(image, cv2.IMREAD_COLOR_RGB)
        with self.stage("infer"):
            self.infer(plan)
        return np.empty((0, 4, 2)), np.empty(0), plan.pixels


class TileModel:
    """swath's network, backend, decoding and suppression, for one tile of a peer's slicer."""

    def __init__(self, backend="auto", device="cpu", min_score=None, tile=TILE):
        model = read_model().with_card(input=InputContract(size=(tile, tile), batch=1))
        model = model.with_card(min_score=min_score or min(model.card.thresholds()))
        self.backend = load_backend(backend, model, device)

    def __call__(self, tile):
        """Return the corners, scores and classes."""
        if tile.shape[0] % 32 or tile.shape[1] % 32:  # at a frame's edge
            margins = [(0, -side % 32) for side in tile.shape[:2]]
            tile = np.pad(tile, [*margins, (0, 0)], constant_values=PAD_VALUE)
        card, pixels = self.backend.card, self.backend.decode(open_image(tile), 1, print)
        (cells,) = self.backend.infer([pixels], least_value(card, card.min_score))
        found = decode_cells(cells, card, *tile.shape[1::-1])
        kept, boxes = rotated_nms(found.boxes, found.scores, card.iou_threshold)
        return corners(boxes), found.scores[kept], found.class_ids[kept]


class Supervision(Contender):
    def __init__(self, colour_flag, tile=TILE, overlap=OVERLAP):
        import supervision

        super().__init__()
        self.sv, self.colour_flag, self.tile = supervision, colour_flag, tile
        self.slicer = supervision.InferenceSlicer(
            self.on_tile, slice_wh=tile, overlap_wh=round(tile * overlap)
        )

    def on_tile(self, tile):
        self.tiles += 1
        with self.stage("infer"):
            return self.infer(tile)

    def detect(self, jpeg, pose):
        self.tiles = 0
        found = self.slicer(self.decode(jpeg, self.colour_flag))
        points = found.data.get("xyxyxyxy", np.empty((0, 4, 2)))
        return points, found.confidence if len(found) else np.empty(0), self.tiles * self.tile**2


class SupervisionYolo(Supervision):
    def __init__(self, folder, backend):
        from ultralytics import YOLO

        super().__init__(cv2.IMREAD_COLOR_BGR)
        self.model = YOLO(Path(folder, YOLO_FILES[backend]), task="obb")

    def infer(self, tile):
        return self.sv.Detections.from_ultralytics(self.model(tile, imgsz=TILE, verbose=False)[0])


class SupervisionSwathModel(Supervision):
    def __init__(self, tile=TILE, overlap=OVERLAP, **options):
        super().__init__(cv2.IMREAD_COLOR_RGB, tile, overlap)
        self.model = TileModel(tile=tile, **options)

    def infer(self, tile):
        points, scores, class_ids = self.model(tile)
        extents = np.hstack([points.min(axis=1), points.max(axis=1)])
        return self.sv.Detections(extents, None, scores, class_ids, data={"xyxyxyxy": points})


class Sahi(Contender):
    def __init__(self, model, tile=TILE, overlap=OVERLAP, **options):
        super().__init__()
        self.model, self.slices, self.options = model, (tile, tile, overlap, overlap), options
        infer = model.perform_batch_inference

        def timed(images):
            self.tiles += len(images)
            with self.stage("infer"):
                infer(images)

        model.perform_batch_inference = timed

    def detect(self, jpeg, pose):
        from sahi.predict import get_sliced_prediction

        self.tiles, image = 0, self.decode(jpeg, cv2.IMREAD_COLOR_RGB)
        found = get_sliced_prediction(image, self.model, *self.slices, verbose=0, **self.options)
        boxes = found.object_prediction_list
        points = np.array([box.mask.segmentation[0][:8] for box in boxes]).reshape(-1, 4, 2)
        return (
            points,
            np.array([box.score.value for box in boxes]),
            self.tiles * self.slices[0] ** 2,
        )


class SahiYolo(Sahi):
    def __init__(self, folder, backend):
        from sahi import AutoDetectionModel

        options = {"model_path": str(Path(folder, YOLO_FILES[backend])), "image_size": TILE}
        super().__init__(
            AutoDetectionModel.from_pretrained("ultralytics", task="obb", device="cpu", **options)
        )


class SahiSwathModel(Sahi):
    """With the suppression that SAHI takes for oriented models, and no whole-frame pass."""

    def __init__(self, tile=TILE, overlap=OVERLAP, **options):
        from sahi.models.base import DetectionModel
        from sahi.prediction import ObjectPrediction

        run = TileModel(tile=tile, **options)

        class Adapter(DetectionModel):
            def perform_inference(self, image):
                self.found = run(image)

            def _create_object_prediction_list_from_original_predictions(
                self, shift_amount_list, full_shape_list
            ):
                place = {
                    "shift_amount": np.ravel(shift_amount_list).tolist(),
                    "full_shape": np.ravel(full_shape_list).tolist(),
                }
                boxes = [
                    ObjectPrediction(
                        category_id=int(number),
                        category_name=str(number),
                        score=float(score),
                        segmentation=[quad.ravel().tolist()],
                        **place,
                    )
                    for quad, score, number in zip(*self.found, strict=True)
                ]
                self._object_prediction_list_per_image = [boxes]

        model = Adapter(load_at_init=False, device="cpu")
        super().__init__(model, tile, overlap, postprocess_type="NMS", perform_standard_pred=False)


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
