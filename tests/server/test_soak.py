"""Good frames, broken ones, cancellations and disconnections at once. See `--soak-seconds`."""

import random
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import grpc
import numpy as np
import psutil
import pytest

import swath
from swath.server.process import server_process
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub
from tests.support.images import save, write_video
from tests.support.servers import free_port, metrics, wait_until_idle


class Users:
    def __init__(self, address, frames, clip):
        self.address, self.frames, self.clip = address, frames, clip

    def good(self, rng):
        chosen = rng.choices(self.frames, k=6)
        frames = [swath.Frame(*pair, number, number / 10) for number, pair in enumerate(chosen)]
        with swath.Client(self.address, reconnect_s=0) as client:
            answers = list(client.stream(frames, live=rng.random() < 0.5))
        assert sorted(a.frame.id for a in answers if not a.error) == list(range(6))

    def broken(self, rng):
        jpeg = self.frames[0][0]
        images = [jpeg[: rng.randrange(len(jpeg) - 99)], rng.randbytes(50_000), jpeg]
        with swath.Client(self.address, reconnect_s=0) as client:
            answers = client.stream(map(swath.Frame, images))
            assert [bool(answer.result) for answer in answers] == [False, False, True]

    def cancelled(self, rng):
        frames = self.clip if rng.random() < 0.5 else [swath.Frame(*rng.choice(self.frames))] * 9
        with swath.Client(self.address) as client:
            answers = client.stream(frames, live=rng.random() < 0.5)
            assert len(list(islice(answers, 2))) == 2
            answers.close()

    def late(self, rng):
        request = pb.DetectRequest(frame={"encoded": rng.choice(self.frames)[0]})
        with grpc.insecure_channel(self.address) as channel, suppress(grpc.RpcError):
            SwathStub(channel).Detect(request, timeout=rng.uniform(0, 0.05))

    def disconnected(self, rng):
        request = pb.StreamRequest(frame={"encoded": rng.choice(self.frames)[0]})
        with grpc.insecure_channel(
            self.address, [("grpc.use_local_subchannel_pool", 1)]
        ) as channel:
            call = SwathStub(channel).Stream(iter([request] * 20))
            time.sleep(rng.uniform(0, 0.1))
        assert call.code() is not None
        with socket.create_connection(self.address.split(":")) as stranger:
            stranger.sendall(rng.randbytes(100))

    def run(self, seed, seconds):
        rng, done, end = random.Random(seed), Counter(), time.monotonic() + seconds
        while time.monotonic() < end:
            for act in rng.sample(
                [self.good, self.broken, self.cancelled, self.late, self.disconnected], 5
            ):
                act(rng)
                done[act.__name__] += 1
        return done


@pytest.mark.timeout(0)
def test_memory_stays_flat_and_the_queues_end_empty(request, tmp_path, frame, car_park):
    seconds, probes = request.config.getoption("--soak-seconds"), f"127.0.0.1:{free_port()}"
    write_video(tmp_path / "a.mp4", [car_park] * 12, codec="libx264")
    near = swath.Pose(altitude_m=30, pitch_deg=-90, hfov_deg=74, yaw_deg=0, lat=46.8, lon=-92)
    frames = [(save(car_park, "JPEG"), None), (save(car_park, "PNG"), near), (frame.image, near)]
    sizes, done = [], Counter()
    with (
        (tmp_path / "log").open("w") as log,
        server_process("--metrics-listen", probes, log=log) as server,
        ThreadPoolExecutor(3) as pool,
    ):
        users = Users(server.address, frames, list(swath.Video(tmp_path / "a.mp4")))
        process, rounds = psutil.Process(server.process.pid), max(6, round(seconds / 20))
        for turn in range(rounds):
            seeds = range(3 * turn, 3 * turn + 3)
            done += sum(pool.map(users.run, seeds, [seconds / rounds] * 3), Counter())
            wait_until_idle(server.address)
            sizes.append(
                (process.memory_info().rss / 1e6, process.num_fds(), process.num_threads())
            )
        counted = {k: v for k, v in metrics(probes).items() if k.startswith("swath_frames_total")}
    print(f"\n{done}\n{counted}\nMB, files and threads: {np.round(sizes).astype(int).tolist()}")
    _, middle, last = (np.median(part, axis=0) for part in np.array_split(sizes, 3))
    assert (last - middle < (60, 5, 8)).all()
    assert counted["swath_frames_total failed"] == 0
    assert all(counted[f"swath_frames_total {kind}"] for kind in ("result", "invalid", "cancelled"))
    assert '"error"' not in (tmp_path / "log").read_text()
