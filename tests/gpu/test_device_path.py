"""The device path: on torch's CPU device everywhere, and on each GPU backend that is installed."""

import sys
import threading
from importlib.metadata import distributions
from importlib.util import find_spec

import numpy as np
import pytest
import torch

import swath
from swath.backends.choose import load_backend
from swath.backends.host import HostBackend
from swath.errors import ModelError
from swath.frames import Options
from swath.geometry.overlap import rotated_iou
from swath.gpu.cutting import Atlas, cut_sheets, is_featureless
from swath.gpu.device import Device
from swath.gpu.jpeg import JpegDecoder, Refused
from swath.gpu.load import SHEET_SIZE, input_shapes, load_on_device
from swath.gpu.torch_network import TorchNetwork
from swath.imaging.cut import cut_sheet
from swath.imaging.decode import open_image, read_pixels
from swath.model.card import InputContract
from swath.model.file import FLOAT_MODEL, read_model
from swath.pipeline.engine import Engine
from swath.planning.planner import plan_frame
from tests.support.commands import eventually
from tests.support.images import noise, painted, save


def on_cuda(*values, installed=True):
    reason = "needs an NVIDIA GPU and this backend"
    skip = pytest.mark.skipif(not (installed and torch.cuda.is_available()), reason=reason)
    return pytest.param(*values, marks=skip)


BACKENDS = [
    "torch cpu",
    "onnxruntime cpu",
    on_cuda("torch cuda"),
    on_cuda("onnxruntime cuda", installed=any(distributions(name="onnxruntime-gpu"))),
    on_cuda("tensorrt cuda", installed=find_spec("tensorrt")),
]


@pytest.fixture(params=["cpu", on_cuda("cuda")])
def device(request):
    return Device(request.param)


@pytest.fixture(scope="module", params=BACKENDS)
def engine(request):
    name, device = request.param.split()
    engine = Engine(load_on_device(name, read_model(FLOAT_MODEL), device))
    yield engine
    engine.close()


@pytest.fixture(scope="module")
def opencv():
    """The OpenCV path on the same sheets, in float32."""
    model = read_model(FLOAT_MODEL).with_card(input=InputContract(size=SHEET_SIZE))
    if find_spec("onnxruntime"):
        engine = Engine(load_backend("onnxruntime", model, "cpu"))
    else:
        reference = TorchNetwork(model, Device("cpu"))

        class OnArrays:
            description = "torch"

            def run(self, batch):
                return reference.run(torch.from_numpy(batch)).numpy()

        engine = Engine(HostBackend(OnArrays(), model.card))
    yield engine
    engine.close()


def detect(engine, image, pose=None):
    return engine.submit(image, pose, Options(min_score=0.3)).result()


def assert_same_boxes(ours, theirs):
    assert ours.plan == theirs.plan
    for these, those in ((ours, theirs), (theirs, ours)):
        clear = these.detections[these.detections.scores > 0.5]
        overlaps = rotated_iou(clear.boxes, those.detections.boxes).max(axis=1)
        assert len(clear) > 15
        assert np.median(overlaps) > 0.97
        assert np.mean(overlaps > 0.8) >= 0.97


def test_the_boxes_are_the_opencv_paths_on_a_rendered_frame(engine, opencv, frame, raw_frame):
    for image in (frame.image, raw_frame.image):
        ours = detect(engine, image, frame.pose)
        assert_same_boxes(ours, detect(opencv, image, frame.pose))
        assert not ours.warnings


def test_the_boxes_are_the_opencv_paths_on_the_real_4k_frames(engine, opencv, aerial):
    paths = [*aerial.glob("songdo/images/*.jpg"), *aerial.glob("drashti-4k/*/*.jpg")]
    assert len(paths) == 3
    for path in paths:
        altitude, hfov = (128, 72) if "songdo" in path.parts else (66, 63)
        pose = swath.Pose(altitude_m=altitude, pitch_deg=-90, hfov_deg=hfov)
        assert_same_boxes(detect(engine, path, pose), detect(opencv, path, pose))


@pytest.mark.parametrize("count", [1, 3, 8])
def test_shuffled_tiles_match_their_solo_results(engine, raw_frame, count):
    backend, tiles = engine.backend, [raw_frame.image[y : y + 640, :2048] for y in (0, 700)]
    inputs = [backend.decode(open_image(tile), 1, print) for tile in tiles]
    alone = [backend.infer([pixels], -2)[0] for pixels in inputs]
    order, room = [0, 1, 1, 0, 1, 0, 0, 1][:count], backend.batch_pixels // (2048 * 640)
    for chunk in (order[start : start + room] for start in range(0, count, room)):
        for which, cells in zip(chunk, backend.infer([inputs[i] for i in chunk], -2), strict=True):
            _, ours, theirs = np.intersect1d(
                cells.indices, alone[which].indices, return_indices=True
            )
            assert len(ours) > 0.95 * max(len(cells.indices), len(alone[which].indices), 20)
            np.testing.assert_allclose(
                cells.values[:, ours], alone[which].values[:, theirs], atol=0.1
            )


def test_broken_files_are_refused_as_on_the_cpu(engine, opencv, frame):
    whole = frame.image
    for broken in (whole[:300_000], whole[:200_000] + whole[400_000:], whole[:400], b""):
        errors = [each.submit(broken, None, Options()).exception() for each in (engine, opencv)]
        assert isinstance(errors[0], swath.InputError)
        assert str(errors[0]) == str(errors[1])


def test_a_file_that_the_device_refuses_is_decoded_on_the_cpu(engine, car_park, monkeypatch):
    def missing(*_):
        raise RuntimeError("not compiled with nvJPEG support")

    expected = detect(engine, jpeg := save(car_park, "JPEG"))
    monkeypatch.setattr("torchvision.io.decode_jpeg", missing)
    result = detect(engine, jpeg)
    assert result.warnings == (
        "decoded on the CPU, not the device: not compiled with nvJPEG support",
    )
    assert_same_boxes(result, expected)


@pytest.mark.parametrize("stage", ["cut_sheets", "check_output"])
def test_out_of_memory_fails_the_frame_and_the_engine_lives(engine, car_park, monkeypatch, stage):
    def exhaust(*_):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(sys.modules["swath.gpu.backend"], stage, exhaust)
        with pytest.raises(ModelError, match="is out of memory"):
            detect(engine, car_park)
    assert len(detect(engine, car_park).detections)


@pytest.mark.parametrize("size", [(3840, 2160), (1001, 777)])
@pytest.mark.parametrize(("altitude", "pitch"), [(30, -30), (110, -90), (60, -3), (0, 0)])
def test_cutting_matches_opencv(device, card, size, altitude, pitch):
    pixels = noise(size[1], size[0])
    pixels[: size[1] // 2, : size[0] * 2 // 3] = 200  # clear sky, if the camera looks up
    pose = swath.Pose(altitude_m=altitude, pitch_deg=pitch, hfov_deg=74)
    fixed = card.model_copy(update={"input": InputContract(size=SHEET_SIZE)})
    sheets = plan_frame(*size, pose, fixed).sheets
    with device.working():
        ours = cut_sheets(Atlas(device.upload(pixels), sheets), sheets)
        for cut, sheet in zip(ours, sheets, strict=True):
            expected, wanted = cut_sheet(pixels, 1, sheet)
            # OpenCV rounds after each halving; only a tile's last row or column may differ more.
            assert np.mean(np.abs(cut.cpu().numpy().astype(int) - expected) > 2) < 0.003
            assert tuple(t for t in sheet if not (t.sky and is_featureless(cut, t))) == wanted


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_decoder_agrees_on_orientation_and_colour(device, orientation):
    content = save(painted([(20, 12, 30, 14, 0)], (104, 40)), "JPEG", orientation, subsampling=0)
    pixels = JpegDecoder(device).decode(content, orientation)
    np.testing.assert_allclose(pixels.cpu().numpy(), read_pixels(content), atol=5)


def test_waiting_files_are_decoded_together_and_a_bad_one_alone_fails(device, monkeypatch):
    from torchvision.io import decode_jpeg

    decoder, sizes, outcomes = JpegDecoder(device), [], {}

    def counted(contents, *arguments):
        sizes.append(len(contents))
        return decode_jpeg(contents, *arguments)

    def decode(width, content):
        try:
            outcomes[width] = decoder.decode(content, 1).shape[1]
        except Refused:
            outcomes[width] = None

    monkeypatch.setattr("torchvision.io.decode_jpeg", counted)
    files = {width: save(noise(32, width), "JPEG") for width in (32, 48)} | {0: b"\xff\xd8\xff\xd9"}
    threads = [threading.Thread(target=decode, args=item) for item in files.items()]
    with decoder._busy:
        for thread in threads:
            thread.start()
        eventually(lambda: len(decoder._waiting) == 3)
    for thread in threads:
        thread.join()
    assert sizes[0] == 3
    assert outcomes == {32: 32, 48: 48, 0: None}


def test_a_device_takes_the_default_model_in_floats(car_park):
    with swath.Detector(backend="torch", device="cpu") as detector:
        assert len(detector.detect(car_park).detections) > 10


def test_shared_memory_gets_small_batches():
    model = read_model(FLOAT_MODEL)
    assert [shape[0] for shape in input_shapes(model, shares_memory=True)] == [1, 2]
    assert input_shapes(model, shares_memory=False)[-1] == (16, 640, 2048, 3)
