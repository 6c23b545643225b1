"""Times many kinds of input through each interface, beside the decode and the network alone."""

import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import av
import cv2
from contenders import Floor
from measure import in_turns_ms, once_ms, run_swath, table
from workload import mixed_frames, repeated

import swath
from swath.imaging.decode import read_pixels
from swath.server.process import server_process
from tests.support.commands import flags
from tests.support.images import save, write_video

NADIR = swath.Pose(altitude_m=80, pitch_deg=-90, hfov_deg=70)
OBLIQUE, NONE = swath.Pose(altitude_m=45, pitch_deg=-40, hfov_deg=70), swath.Pose()
RUN_MS, STREAMS = 1500, 8


def jpeg(pixels):
    return save(pixels, "JPEG", quality=90)


def cases(data):
    """Yield a name, an image, a pose, and the options of its detector."""
    real = mixed_frames([data])[1][0]
    pixels, thermal = read_pixels(real), next(data.glob("hit-uav/**/1_60_30_0_00020.jpg"))
    small = jpeg(cv2.resize(pixels, (1920, 1080), interpolation=cv2.INTER_AREA))
    yield "640×512 thermal, no pose", thermal.read_bytes(), NONE, {"model": "thermal"}
    yield "1080p JPEG", small, OBLIQUE, {}
    yield "1080p JPEG, no pose", small, NONE, {}
    yield "4K JPEG", real, NADIR, {}
    yield "4K JPEG, oblique", real, OBLIQUE, {}
    yield "4K PNG", save(pixels, "PNG", compress_level=1), NADIR, {}
    yield "4K raw", pixels, NADIR, {}
    for name, pattern in {
        "empty": "backgrounds/boruszyn_02.*",
        "crowded": "dota/**/P0270.[jp]*",
    }.items():
        filled = jpeg(repeated(read_pixels(next(data.glob(pattern))), 3840, 2160))
        yield f"4K JPEG, {name}, no pose", filled, NONE, {}
    yield "48 MP JPEG", jpeg(repeated(pixels, 8000, 6000)), NADIR, {}
    yield "150 MP JPEG, no pose", jpeg(repeated(pixels, 15_000, 10_000)), NONE, {}
    yield "4K JPEG, ONNX Runtime", real, NADIR, {"backend": "onnxruntime"}
    yield "4K JPEG, torch on the CPU", real, NADIR, {"backend": "torch", "device": "cpu"}


def streams_ms(address, frames, streams):
    def run(_):
        with swath.Client(address) as client:
            return sum(bool(answer.result) for answer in client.stream(frames, ignore_tags=True))

    with ThreadPoolExecutor(streams) as pool:
        start, count = time.perf_counter(), sum(pool.map(run, range(streams)))
    return (time.perf_counter() - start) * 1000 / count


def command_ms(*arguments):
    """As the command reports it, which leaves out its start."""
    frames, seconds = re.search(
        r"in ([\d,]+) frames?, ([\d.]+) s", run_swath(*arguments)[2]
    ).groups()
    return float(seconds) * 1000 / int(frames.replace(",", ""))


def stills(data, folder, stack):
    runners = {}
    for name, image, pose, options in cases(data):
        chosen = tuple(f"--{key}={value}" for key, value in options.items())
        if chosen not in runners:
            address = stack.enter_context(server_process(*chosen)).address
            runners[chosen] = Floor(**options), swath.Detector(**options), swath.Client(address)
        floor, detector, client = runners[chosen]
        calls = [partial(each.detect, image, pose, ignore_tags=True) for each in (detector, client)]
        times = in_turns_ms(partial(floor.detect, image, pose), *calls, seconds=0.8)
        result, count = calls[0](), max(1, round(RUN_MS / times[1]))
        cells = [
            f"{name}, {len(result.detections):,} objects",
            *times,
            f"{times[0] / times[1]:.0%}",
        ]
        if isinstance(image, bytes):
            (folder / "image").write_bytes(image)
            files = [folder / "image"] * 2 * count if count > 1 else [folder / "image"]
            cells.append(
                command_ms("detect", *files, *flags(pose), *chosen, "--ignore-tags", "--json")
            )
        else:
            cells.append("")
        many = [swath.Frame(image, pose)] * -(-count // STREAMS)
        yield *cells, streams_ms(client.address, many, STREAMS) if count > 1 else ""


def video(data, folder):
    """A real frame that slides past, at a drone's bit rate."""
    wide, clip = repeated(read_pixels(mixed_frames([data])[1][0]), 3840, 2400), folder / "a.mp4"
    write_video(
        clip, [wide[8 * n :][:2160] for n in range(30)], 0, "libx264", {"preset": "veryfast"}
    )
    pose = swath.Pose(
        altitude_m=128, pitch_deg=-90, hfov_deg=72
    )  # the true one, or its cars would replace it
    frames, floor = list(swath.Video(clip, pose)), Floor()

    def alone():
        with av.open(clip) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            for _ in container.decode(video=0):
                floor.infer(floor.plan(3840, 2160, pose))

    with swath.Detector() as detector, server_process() as server:
        calls = (
            alone,
            lambda: list(detector.stream(frames)),
            partial(streams_ms, server.address, frames, 1),
        )
        times = [ms / len(frames) for ms in in_turns_ms(*calls)]
        many = once_ms(partial(streams_ms, server.address, frames[:15], STREAMS)) / 15 / STREAMS
    command = command_ms("stream", clip, *flags(pose), "--json")
    return "4K H.264, tracked", *times, f"{times[0] / times[1]:.0%}", command, many


def rows(data):
    with tempfile.TemporaryDirectory() as name:
        with ExitStack() as stack:
            yield from stills(data, Path(name), stack)
        yield video(data, Path(name))


if __name__ == "__main__":
    header = ["ms a frame", "Floor", "Python", "gRPC", "Python's share of the floor's rate"]
    table([*header, "CLI, many files", "gRPC, 8 streams"], rows(Path(sys.argv[1])))
