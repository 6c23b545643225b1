"""Measures a server under overload, and two replicas behind HAProxy. Linux, with two cores or more.

usage: .venv-dev/bin/python benchmarks/serving.py FOLDER_OR_4K_JPEG...
"""

import os
import sys
import tempfile
from pathlib import Path

import simplejpeg
from workload import mixed_frames, peak_mb

from swath import Credentials, Frame, Pose
from swath.cli.serve import tune_malloc
from swath.imaging.decode import read_pixels
from swath.loadtest.drones import Load
from swath.loadtest.figures import Target
from swath.loadtest.run import LoadTest
from swath.loadtest.workload import Workload, packed
from swath.server.process import server_process

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support.servers import Replicas

SECONDS, STREAMS, TARGET = 20, 8, Target(p99_ms=2000)
FIRST, SECOND = sorted(os.sched_getaffinity(0))[:2]


def on_core(core):
    return "taskset", "-c", str(core)


def measure(address, frames, mode, streams, total_fps, credentials=None, seconds=SECONDS):
    workload = Workload(packed(Frame(*frame) for frame in frames), streams / total_fps, "")
    load = Load(streams, seconds, mode, TARGET.p99_ms / 1000)
    test = LoadTest(address, credentials or Credentials(), workload, load, TARGET)
    test.warm_up()
    return test.measure(streams)


def overload(frames):
    """The server has one core and the generator another, so that neither slows the other."""
    os.sched_setaffinity(0, [SECOND])
    # One pose, near the mix's mean: which frames of a mix are dropped would move the rate.
    frames = [(jpeg, Pose(altitude_m=100, pitch_deg=-90, hfov_deg=74)) for jpeg, _ in frames[:3]]
    raw = [(read_pixels(jpeg), pose) for jpeg, pose in frames]
    with server_process(launcher=on_core(FIRST)) as server:
        capacity = measure(server.address, frames, "lossless", 1, 30, seconds=10).throughput_fps
    print(f"one core carries {capacity:.2f} frames/s")
    print("| mode | load | offered/s | results/s | goodput/s | p99 ms | not answered once | MB |")
    runs = [("live", frames, load) for load in (1, 10)]
    for mode, sent, load in [
        *runs,
        ("single", frames, 10),
        ("lossless", frames, 10),
        ("live", raw, 10),
    ]:
        with server_process(launcher=on_core(FIRST)) as server:
            run = measure(server.address, sent, mode, STREAMS, load * capacity)
            cells = [
                f"{mode}{', raw' * (sent is raw)}",
                f"{load}x",
                run.offered_fps,
                run.throughput_fps,
                run.goodput_fps,
            ]
            cells += [run.latency_ms["p99"]]
            cells += [run.frames["unanswered"] + run.frames["repeated"] + run.frames["error"]]
            cells += [round(peak_mb(server.process.pid))]
        print(f"| {' | '.join(map(str, cells))} |{' generator-bound' * run.generator_was_limit}")


def replicas(frames):
    """The proxy and the generator share the replicas' cores, so the frames are small files."""
    os.sched_setaffinity(0, [FIRST, SECOND])
    light = [(simplejpeg.encode_jpeg(read_pixels(jpeg), 50, "RGB", "420"), p) for jpeg, p in frames]
    rates = []
    for cores in ([FIRST], [FIRST, SECOND]):
        with (
            tempfile.TemporaryDirectory() as folder,
            Replicas(Path(folder), [on_core(core) for core in cores]) as group,
        ):
            for number in range(len(cores)):
                group.start(number)
                measure(group.servers[number].address, light, "lossless", 1, 1, seconds=1)
            group.start_proxy()
            tls = Credentials(ca=group.files.ca_crt)
            run = measure(group.address, light, "live", 4, 8 * len(cores), tls, 2 * SECONDS)
        rates.append(run.throughput_fps)
    print(f"one replica {rates[0]}, two {rates[1]} frames/s: {rates[1] / rates[0]:.2f}x")


if __name__ == "__main__":
    tune_malloc()
    overload(mixed := mixed_frames(sys.argv[1:]))
    replicas(mixed)
