"""Measures what gRPC adds, a server under overload, and two replicas behind HAProxy."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import simplejpeg
from load import SECONDS, measure
from measure import peak_mb, table
from workload import mixed_frames

from swath import Client, Credentials, Frame, Pose
from swath.cli.memory import tune_malloc
from swath.imaging.decode import read_pixels
from swath.server.process import server_process
from tests.support.servers import Replicas

STREAMS = 8
FIRST, SECOND = sorted(os.sched_getaffinity(0))[:2]


def on_core(core):
    return "taskset", "-c", str(core)


def overload(frames):
    """The server has one core and the generator another, so that neither slows the other."""
    os.sched_setaffinity(0, [SECOND])
    # One pose, near the mix's mean: which frames of a mix are dropped would move the rate.
    frames = [(jpeg, Pose(altitude_m=100, pitch_deg=-90, hfov_deg=74)) for jpeg, _ in frames[:3]]
    raw = [(read_pixels(jpeg), pose) for jpeg, pose in frames]
    with server_process(launcher=on_core(FIRST)) as server:
        capacity = measure(server.address, frames, "lossless", 1, 30, seconds=10).throughput_fps
    loads = [("live", frames, 1), *((mode, frames, 10) for mode in ("live", "single", "lossless"))]
    for mode, sent, load in [*loads, ("live", raw, 10)]:
        with server_process(launcher=on_core(FIRST)) as server:
            run = measure(server.address, sent, mode, STREAMS, load * capacity)
            megabytes = peak_mb(server.process.pid)
        name = (
            mode
            + ", raw frames" * (sent is raw)
            + "; the generator's limit" * run.generator_was_limit
        )
        rates = (f"{rate:.2f}" for rate in (run.offered_fps, run.throughput_fps, run.goodput_fps))
        failed = sum(run.frames[kind] for kind in ("unanswered", "repeated", "error"))
        yield name, f"{load}×", *rates, failed, megabytes
    os.sched_setaffinity(0, [FIRST, SECOND])


def replicas_fps(frames, cores):
    launchers = list(map(on_core, cores))
    with tempfile.TemporaryDirectory() as folder, Replicas(Path(folder), launchers) as group:
        for number in range(len(cores)):
            group.start(number)
            measure(group.servers[number].address, frames, "lossless", 1, 1, seconds=1)
        group.start_proxy()
        tls = Credentials(ca=group.files.ca_crt)
        return measure(
            group.address, frames, "live", 4, 8 * len(cores), tls, 2 * SECONDS
        ).throughput_fps


def others(frames):
    with server_process() as server, Client(server.address) as client:
        added = []
        for jpeg, pose in frames * 4:
            start, result = time.perf_counter(), client.detect(jpeg, pose)
            added.append((time.perf_counter() - start) * 1000 - result.times_ms["total"])
        size = sum(len(jpeg) for jpeg, _ in frames) / len(frames) / 1e6
        yield f"What gRPC adds to a {size:.1f} MB JPEG", f"{statistics.mean(added[20:]):.1f} ms"
        list(client.stream(Frame(*frame) for frame in frames * 3))
        yield "That server's peak memory, after a stream", f"{peak_mb(server.process.pid):.0f} MB"
    # The proxy and the generator share the replicas' cores, so the frames are small files.
    light = [(simplejpeg.encode_jpeg(read_pixels(jpeg), 50, "RGB", "420"), p) for jpeg, p in frames]
    one, two = replicas_fps(light, [FIRST]), replicas_fps(light, [FIRST, SECOND])
    figures = f"{one:.1f} and {two:.1f} frames/s: {two / one:.2f}×"
    yield "One and two replicas behind HAProxy with TLS, a core each", figures


if __name__ == "__main__":
    tune_malloc()
    mixed = mixed_frames(sys.argv[1:])
    header = ["Mode", "Load", "Offered/s", "Results/s", "Goodput/s", "Not answered once", "Peak MB"]
    table(header, overload(mixed))
    table(["Measure", "Result"], others(mixed))
