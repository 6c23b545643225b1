"""Times each GPU backend through gRPC, beside supervision's slicer with the same model and GPU."""

import argparse
import sys
import time
import warnings

from contenders import SupervisionSwathModel
from load import measure
from workload import mixed_frames

import swath
from swath.errors import ServerError
from swath.loadtest.workload import CODRONE_POSES, rendered_frames
from swath.server.process import server_process

STREAMS, MORE_THAN_ANY_FPS = 8, 2000


def time_server(address, frames, seconds):
    """Return the rate of many streams and of one, and the p99 of one at 30 frames/s."""
    with swath.Client(address) as client:
        if warned := [each for frame in frames for each in client.detect(*frame).warnings]:
            sys.exit(f"a frame left the device path: {warned[0]}")
    rates = []
    for streams in (STREAMS, 1):
        run = measure(address, frames, "lossless", streams, MORE_THAN_ANY_FPS, seconds=seconds)
        rates.append(run.throughput_fps)
        if run.generator_was_limit:
            print(f"with {streams} streams, the generator was the limit")
    return *rates, measure(address, frames, "lossless", 1, 30, seconds=seconds).latency_ms["p99"]


def time_supervision(backend, device, frames):
    slicer = SupervisionSwathModel(backend=backend, device=device)
    warnings.simplefilter("ignore")
    slicer.run(frames[:1])
    start = time.perf_counter()
    return len(slicer.run(frames)) / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help="3840x2160 JPEGs; rendered frames by default")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--backends", nargs="+", default=["tensorrt", "onnxruntime", "torch"])
    parser.add_argument("--seconds", type=float, default=8)
    options = parser.parse_args()
    frames = mixed_frames(options.inputs) if options.inputs else rendered_frames(CODRONE_POSES)
    print(f"{'real' if options.inputs else 'rendered'} 4K JPEG frames at CODrone's mix of poses")
    measured = 0
    for backend in options.backends:
        try:
            with server_process("--backend", backend, "--device", options.device) as server:
                description = swath.Client(server.address).backend
                many, one, p99 = time_server(server.address, frames, options.seconds)
        except ServerError as error:
            print(f"{backend}: not measured: {error}")
            continue
        peer = time_supervision(backend, options.device, frames)
        print(
            f"{description}: {many:.1f} frames/s in {STREAMS} streams, {one:.1f} in one; "
            f"p99 {p99:.1f} ms at 30 frames/s; supervision {peer:.1f} frames/s, "
            f"so one stream is {one / peer:.1f}x"
        )
        measured += 1
    sys.exit(0 if measured else "no backend could run")


if __name__ == "__main__":
    main()
