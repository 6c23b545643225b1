"""Measures positions, estimates, tracks and their cost, a feed's delay, and a long run's memory.

usage: .venv-dev/bin/python benchmarks/ground_station.py    (with mediamtx on PATH for the feed)
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import swath
from swath.frames import Options
from swath.geometry.camera import Camera
from swath.geometry.ground import footprint, locate
from swath.pipeline.start import start_engine
from swath.pipeline.survey import Survey
from swath.server.process import server_process
from swath.telemetry.timeline import Timeline, pose_at
from swath.tracking import motion
from tests.support import feeds, flights
from tests.support.images import write_video

X264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "26", "g": "20"}


def accuracy(detector):
    for pitch in (-90, -55):
        frames = flights.flight(replace(flights.OBLIQUE, pitch_deg=pitch), 4, 1)
        found = ((detector.detect(f.image, f.pose).detections, truth) for f, truth in frames)
        errors = np.concatenate([flights.position_errors_m(*pair) for pair in found])
        print(f"pitch {pitch}: {np.mean(errors < 0.3):.1%} of {len(errors)} positions within 0.3 m")
    frames = list(flights.flight(flights.OBLIQUE, 3, 10))
    for wrong in ({}, {"altitude_m": 70 / 3}, {"altitude_m": 210}, {"pitch_deg": None}):
        for least in (None, 0.4):
            recall, last = flights.late_recall(detector, frames, least, **wrong)
            print(f"told {wrong}, score {least}: recall {recall:.3f} after 2 s, {last.estimate}")
    for pitch, seed in ((-80, 0), (-90, 1), (-60, 2)):
        scores = flights.tracking_scores(detector, flights.traffic_flight(12, pitch, seed), True)
        print(
            f"pitch {pitch}: IDF1 {scores['IDF1']:.3f}, {scores['counted']} counted of "
            f"{scores['vehicles']}, {np.median(scores['moving']):.2f} m/s for 9"
        )


def cost(count):
    """Time all that a video's frame adds, with `count` boxes moving over a real flow of ground."""
    frames = [frame for frame, _ in flights.flight(flights.OBLIQUE, 1, 30)]
    timeline = Timeline((frame.capture_time_s, frame.pose.known()) for frame in frames)
    rng, side = np.random.default_rng(0), 1100 / np.sqrt(count)
    boxes = np.column_stack(
        [rng.random((count, 2)) * (3840, 2160), np.tile([side, side / 2, 0], (count, 1))]
    )
    with closing(start_engine(None, "auto")) as engine:
        blank, survey, times = (
            engine.submit(frames[0].image, frames[0].pose, Options()).result(),
            Survey(engine),
            [],
        )
        for frame in frames:
            boxes[:, 1] += side / 20
            start = time.perf_counter()
            pose = pose_at([timeline], frame.capture_time_s)
            camera, ids = Camera.from_pose(3840, 2160, pose), np.zeros(count, np.int32)
            found = swath.Detections(
                boxes, np.ones(count), ids, engine.card.labels, locate(boxes, camera, pose)
            )
            small = motion.thumbnail(
                engine.backend.sample(frame.image, 3840 // motion.SAMPLED_SIDE)
            )
            result = replace(
                blank,
                pose=pose,
                detections=found,
                footprint=footprint(camera, pose),
                thumbnail=small,
            )
            survey.follow(result, frame.capture_time_s)
            times.append((time.perf_counter() - start) * 1000)
    print(f"pose, positions and tracking of {count} objects: {np.mean(times[3:]):.1f} ms a frame")


def feed_delay(name, detector, clip, folder):
    """From when a packet leaves the sender, which is known by its size, to its frame's result."""
    sizes = [len(frame.image.data) for frame in swath.Video(clip)]
    with (
        feeds.rtsp_server(folder, feeds.free_port()) as address,
        feeds.sending(clip, address, 30) as sent,
    ):
        feed, offsets = swath.Feed(address), []

        def noted():
            for frame in feed:
                if not offsets and not frame.image.first and len(frame.image.data) > max(sizes) / 2:
                    offsets.append(
                        (len(sent) + 1) // len(sizes) * len(sizes) - frame.id
                    )  # a keyframe
                yield frame

        answers = ((a, time.monotonic()) for a in detector.stream(noted(), live=True) if a.result)
        timed = [(a.frame.id, a.result.times_ms["total"], at) for a, at in islice(answers, 70)][15:]
        feed.close()
    ages = [(at - sent[number + offsets[0]]) * 1000 for number, _, at in timed]
    work = np.mean([ms for _, ms, _ in timed])
    print(
        f"{name}: {work:.0f} ms of work a frame; "
        f"results {np.median(ages):.0f} ms old, {max(ages):.0f} at most"
    )


def peak_mb(clip, seconds, folder):
    pose = "--altitude=30", "--pitch=-90", "--hfov=74", "--yaw=20", "--lat=10", "--lon=10"
    outputs = [f"--out={folder}/a.{kind}" for kind in ("jsonl", "geojson")]
    command = [sys.executable, "-m", "swath", "stream", clip, *pose, *outputs, f"--end={seconds}"]
    run = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    print(f"{seconds * 10} frames: {usage.ru_maxrss * 1024 / 1e6:.0f} MB at most")


def main(folder):
    clip, pose = folder / "v.mp4", replace(flights.OBLIQUE, altitude_m=30, pitch_deg=-90)
    write_video(
        clip,
        [f.image for f, _ in flights.flight(pose, 30, 10, (512, 288))] * 10,
        0,
        "libx264",
        X264,
    )
    for seconds in (30, 300):
        peak_mb(clip, seconds, folder)
    for count in (200, 2000):
        cost(count)
    with swath.Detector() as detector:
        accuracy(detector)
        if feeds.MEDIAMTX:
            frames = flights.flight(flights.OBLIQUE, 20 / 30, 30, (1920, 1080))
            write_video(clip, [frame.image for frame, _ in frames], 0, "libx264", X264)
            feed_delay("1080p at 30 frames/s, in process", detector, clip, folder)
            with server_process() as server, swath.Client(server.address) as client:
                feed_delay("the same through a server", client, clip, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
