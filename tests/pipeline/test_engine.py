import threading
import time

import numpy as np
import pytest

from swath import InputError, Pose
from swath.backends.host import HostBackend
from swath.errors import ModelError
from swath.frames import Options
from swath.model.card import InputContract
from swath.pipeline.batcher import Batcher
from swath.pipeline.engine import MAX_FRAMES, Engine
from swath.pipeline.job import CutSheet, Job
from swath.planning.plan import Tile
from swath.rpc import wire
from swath.v1 import swath_pb2 as pb
from tests.support import oracle, scenes
from tests.support.commands import eventually
from tests.support.images import RedNetwork, painted, save

SMALL = painted([(100, 60, 40, 20, 0)], (200, 120))


@pytest.fixture
def engine(request, card):
    card = card.model_copy(update={"input": getattr(request, "param", card.input)})
    engine = Engine(HostBackend(RedNetwork(), card))
    yield engine
    engine.backend.network.open.set()
    engine.close()


def submit(engine, image, **pose):
    return engine.submit(image, Pose(**pose), Options())


def hold_the_network(engine):
    engine.backend.network.open.clear()
    future = submit(engine, SMALL)
    assert engine.backend.network.entered.wait(30)
    return future


def test_an_image_smaller_than_a_tile_gets_one_padded_tile(engine):
    result = submit(engine, SMALL).result()
    assert [(tile.width, tile.height) for tile in result.plan.tiles] == [(224, 128)]
    np.testing.assert_allclose(result.detections.boxes, [(100, 60, 40, 20, 0)], atol=1)


@pytest.mark.parametrize(
    ("route", "engine"),
    [
        *[(route, InputContract()) for route in ("array", "jpeg", "turned jpeg")],
        ("array", InputContract(size=(2048, 640))),
        ("jpeg", InputContract(size=(1024, 1024), batch=3)),
    ],
    indirect=["engine"],
)
@pytest.mark.parametrize(("altitude", "pitch"), [(30, -90), (110, -90), (60, -30), (0, 0)])
def test_boxes_land_where_the_objects_are(engine, route, altitude, pitch):
    truth = [
        (x, y, 150, 64, x / 20 + y) for x in range(170, 3800, 290) for y in range(130, 2100, 240)
    ]
    truth = [box for box in truth if abs(box[1] - 1090) > 1] + [(1900, 1090, 3300, 70, 0)]
    image = painted(truth)
    if route != "array":
        turned = route == "turned jpeg"
        image = save(np.rot90(image, turned), "JPEG", 6 * turned, quality=95, subsampling=0)
    found = submit(engine, image, altitude_m=altitude, pitch_deg=pitch, hfov_deg=74).result()
    boxes = found.detections.boxes
    assert scenes.tally(truth, boxes).tolist() == [len(truth), 0, len(truth)]
    bias = boxes[:, :2].mean(axis=0) - np.mean(truth, axis=0)[:2]
    assert np.abs(bias).max() < 0.5


def test_a_tile_offset_reaches_every_form_of_the_result(engine):
    result = submit(engine, painted([(2924, 1874, 40, 20, 30)])).result()
    row = result.to_dict()["detections"][0]
    wired = wire.unpack_result(pb.Result.FromString(wire.pack_result(result).SerializeToString()))
    centres = [(row["cx"], row["cy"]), result.detections.corners[0].mean(axis=0)]
    np.testing.assert_allclose(
        [*centres, wired.detections.boxes[0, :2]], [(2924, 1874)] * 3, atol=0.6
    )
    assert oracle.iou(wired.detections.boxes[0], (2924, 1874, 40, 20, 30)) > 0.85


@pytest.mark.parametrize("kind", ["array", "JPEG", "PNG", "TIFF"])
def test_red_reaches_the_network_as_red(engine, kind):
    red = np.full((64, 64, 3), (255, 0, 0), np.uint8)
    submit(engine, red if kind == "array" else save(red, kind)).result()
    np.testing.assert_allclose(engine.backend.network.batches[0][0], red, atol=1)


def test_sky_is_skipped_only_when_it_is_featureless(engine):
    pose = {"altitude_m": 60, "pitch_deg": -3, "hfov_deg": 74}
    glow = np.linspace(0, 60, 2160)[:, None, None] + np.random.default_rng(0).normal(
        0, 1, (2160, 3840, 1)
    )
    clear = submit(engine, (painted([]) + glow).astype(np.uint8), **pose).result()
    hillside = submit(engine, painted([(700, 200, 16, 8, 0)]), **pose).result()
    assert not any(tile.sky for tile in clear.plan.tiles)
    assert sum(tile.sky for tile in hillside.plan.tiles) == 1
    assert len(hillside.detections) == 1


def test_frames_share_a_batch_and_a_bad_one_spoils_nothing(engine):
    hold_the_network(engine)
    left, right = (painted([(x, 60, 40, 20, 0)], (200, 120)) for x in (50, 150))
    futures = [submit(engine, image) for image in (left, b"junk", right)]
    eventually(lambda: engine.sheets_queued == 2)
    engine.backend.network.open.set()
    assert [round(futures[i].result().detections.boxes[0, 0] / 10) for i in (0, 2)] == [5, 15]
    assert isinstance(futures[1].exception(), InputError)
    assert [len(batch) for batch in engine.backend.network.batches] == [1, 2]


def test_a_cancelled_frame_never_reaches_the_network(engine):
    first = hold_the_network(engine)
    doomed = submit(engine, painted([]))
    eventually(lambda: engine.sheets_queued > 0)
    assert doomed.cancel()
    engine.backend.network.open.set()
    first.result()
    eventually(lambda: engine.frames_in_flight == engine.sheets_queued == 0)
    assert len(engine.backend.network.batches) == 1


def test_admission_waits_while_the_engine_is_full(engine):
    hold_the_network(engine)
    for _ in range(MAX_FRAMES - 1):
        submit(engine, SMALL)
    late = threading.Thread(target=submit, args=(engine, SMALL))
    late.start()
    late.join(0.3)
    assert late.is_alive()
    engine.backend.network.open.set()
    late.join(30)
    assert not late.is_alive()


def test_a_failed_batch_fails_its_frames_and_the_engine_lives(engine):
    engine.backend.network.failure = MemoryError("out of memory")
    with pytest.raises(ModelError, match="red failed: out of memory"):
        submit(engine, painted([])).result()
    engine.backend.network.failure = None
    assert len(submit(engine, SMALL).result().detections) == 1


def test_a_batch_waits_for_company_but_not_for_ever():
    batcher = Batcher(10**6, max_wait_s=0.2)
    job = Job(b"", Pose(), 0.5, None)
    tiles = (Tile((0, 0, 200, 120), 1.0, 200, 120),)
    with batcher.producing():
        start = time.monotonic()
        batcher.put(CutSheet(job, 0, tiles, SMALL))
        threading.Timer(0.01, batcher.put, [CutSheet(job, 1, tiles, SMALL)]).start()
        assert [tile.index for tile in batcher.take()] == [0, 1]
        assert time.monotonic() - start >= 0.2
