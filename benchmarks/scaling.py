"""Times each kind of job at its usual size and at ten times that."""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from ground_station import X264, tracking_ms
from inputs import NADIR, jpeg, streams_ms
from measure import in_turns_ms, peak_mb, run_swath, table
from workload import mixed_frames, repeated

import swath
from swath.imaging.decode import read_pixels
from swath.merging.merge import merge
from swath.model.candidates import Candidates
from swath.model.file import read_model
from swath.planning.planner import plan_frame
from swath.server.process import server_process
from tests.support import flights
from tests.support.commands import flags
from tests.support.images import write_video

SIZES = (3840, 2160), (12_143, 6830)


def merging(objects, size):
    """Return a call that merges five noisy boxes an object, each from a tile that sees it."""
    rng = np.random.default_rng(0)
    pitch = np.sqrt(size[0] * size[1] / objects) * 0.98
    spots = np.mgrid[pitch / 2 : size[0] : pitch, pitch / 2 : size[1] : pitch].reshape(2, -1).T
    spots = spots[rng.permutation(len(spots))[:objects]]
    boxes = np.column_stack([spots, np.tile([45, 19], (objects, 1)), rng.uniform(-90, 90, objects)])
    raw = boxes.repeat(5, axis=0) + rng.normal(0, 1, (5 * objects, 5))
    tiles = [t for t in plan_frame(*size, swath.Pose(), read_model().card).tiles if not t.overview]
    rects, centres = (
        np.array([t.rect for t in tiles]),
        raw[:, None, :2].clip(0, np.subtract(size, 1)),
    )
    sees = ((centres >= rects[:, :2]) & (centres < rects[:, 2:])).all(axis=2)
    owners = (sees * rng.random(sees.shape)).argmax(axis=1)
    owned = [raw[owners == n] - (*tile.rect[:2], 0, 0, 0) for n, tile in enumerate(tiles)]
    found = [Candidates(b, rng.uniform(0.3, 1, len(b)), rng.integers(0, 2, len(b))) for b in owned]
    return partial(merge, found, tiles, size)


def served(work):
    """Return the milliseconds that `work` takes on a new server's client, and its peak memory."""
    with server_process() as server, swath.Client(server.address) as client:
        return in_turns_ms(partial(work, client))[0], peak_mb(server.process.pid)


def long_video(folder):
    pose = replace(flights.OBLIQUE, altitude_m=30, pitch_deg=-90, yaw_deg=20, lat=10, lon=10)
    frames = [frame.image for frame, _ in flights.flight(pose, 30, 10, (512, 288))]
    write_video(clip := folder / "v.mp4", frames * 10, 0, "libx264", X264)
    outputs = [f"--out={folder}/a.{kind}" for kind in ("jsonl", "geojson")]
    for end in (30, 300):
        seconds, megabytes, _ = run_swath("stream", clip, *flags(pose), *outputs, f"--end={end}")
        yield seconds * 1000, megabytes


def pairs(data, folder):
    real = mixed_frames([data])[1][0]
    images = [jpeg(repeated(read_pixels(real), *size)) for size in SIZES]
    yield "Pixels: 8 MP with no pose", [served(lambda c, i=i: c.detect(i)) for i in images]
    calls = merging(2000, SIZES[0]), merging(20_000, SIZES[1])
    yield "Objects: merging 10,000 boxes of 2,000", [(ms, "") for ms in in_turns_ms(*calls)]
    yield "Objects: placing and tracking 200", [(tracking_ms(n), "") for n in (200, 2000)]
    yield "Frames: 300 small ones, to JSON lines and GeoJSON", list(long_video(folder))
    frames = [swath.Frame(real, NADIR)] * 4
    works = [lambda client, n=n: streams_ms(client.address, frames, n) for n in (4, 40)]
    yield "Streams: 4, of four 4K frames each", list(map(served, works))


def rows(data):
    with tempfile.TemporaryDirectory() as folder:
        for name, ((usual, small), (tenfold, large)) in pairs(data, Path(folder)):
            yield name, usual, tenfold, f"{tenfold / usual:.1f}×", small, large


if __name__ == "__main__":
    table(
        ["Job", "ms", "Ten times it", "Ratio", "Peak MB", "Ten times it"], rows(Path(sys.argv[1]))
    )
