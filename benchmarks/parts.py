"""Times the parts that have targets of their own: the merge, gRPC, and a server's memory."""

import sys
import time

import numpy as np
from workload import mixed_frames, peak_mb

import swath
from swath.merging.merge import merge
from swath.model.candidates import Candidates
from swath.model.file import read_model
from swath.planning.planner import plan_frame
from swath.server.process import server_process


def merge_ms(objects, size):
    """Merge five noisy boxes an object, each reported by one of the tiles that sees it."""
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
    times = []
    for _ in range(30):
        start = time.perf_counter()
        merged = merge(found, tiles, size)
        times.append((time.perf_counter() - start) * 1000)
    print(f"merging {len(raw):,} boxes into {len(merged.boxes):,}: {np.median(times):.1f} ms")
    return np.median(times)


def report(frames):
    print()
    usual, tenfold = merge_ms(2000, (3840, 2160)), merge_ms(20_000, (12_143, 6830))
    print(f"ten times the boxes take {tenfold / usual:.1f} times as long")

    with server_process() as server, swath.Client(server.address) as client:
        added = []
        for jpeg, pose in frames * 4:
            start = time.perf_counter()
            result = client.detect(jpeg, pose)
            added.append((time.perf_counter() - start) * 1000 - result.times_ms["total"])
        megabytes = np.mean([len(jpeg) for jpeg, _ in frames]) / 1e6
        print(f"gRPC adds {np.mean(added[len(frames) :]):.1f} ms to a {megabytes:.1f} MB JPEG")
        start = time.perf_counter()
        count = sum(1 for _ in client.stream(swath.Frame(*frame) for frame in frames * 10))
        print(f"one gRPC stream: {(time.perf_counter() - start) * 1000 / count:.1f} ms a frame")
        if sys.platform == "linux":
            print(f"the server's peak memory: {peak_mb(server.process.pid):.0f} MB")


if __name__ == "__main__":
    report(mixed_frames(sys.argv[1:]))
