"""Measures positions, estimates, tracks and a feed's delay. Needs mediamtx on PATH."""

import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from measure import table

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
from tests.support.servers import free_port

X264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "26", "g": "20"}


def accuracy(detector):
    for pitch in (-90, -55):
        frames = flights.flight(replace(flights.OBLIQUE, pitch_deg=pitch), 4, 1)
        found = ((detector.detect(f.image, f.pose).detections, truth) for f, truth in frames)
        errors = np.concatenate([flights.position_errors_m(*pair) for pair in found])
        share = f"{np.mean(errors < 0.3):.0%} of {len(errors)}"
        yield f"Positions within 0.3 m, from 70 m at {pitch}°", share
    frames = list(flights.flight(flights.OBLIQUE, 3, 10))
    for name, wrong in {
        "the true pose": {},
        "an altitude 3 times too low": {"altitude_m": 70 / 3},
        "an altitude 3 times too high": {"altitude_m": 210},
        "no pitch": {"pitch_deg": None},
    }.items():
        usual, low = (flights.late_recall(detector, frames, at, **wrong)[0] for at in (None, 0.4))
        yield f"Recall after 2 s with {name}", f"{usual:.3f}; {low:.3f} at `--score 0.4`"
    for pitch, seed in ((-90, 1), (-80, 0), (-60, 2)):
        scores = flights.tracking_scores(detector, flights.traffic_flight(12, pitch, seed), True)
        counts = f"{scores['counted']} of {scores['vehicles']} counted"
        figures = f"IDF1 {scores['IDF1']:.3f}, {counts}, {np.median(scores['moving']):.1f} m/s"
        yield f"Tracks at {pitch}°, with a fifth of the frames dropped; cars at 9 m/s", figures


def tracking_ms(count):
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
    return np.mean(times[3:])


def feed_delay(name, detector, clip, folder):
    """From when a packet leaves the sender, which is known by its size, to its frame's result."""
    sizes = [len(frame.image.data) for frame in swath.Video(clip)]
    with (
        feeds.rtsp_server(folder, free_port()) as address,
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
    figures = f"median {np.median(ages):.0f} ms, at most {max(ages):.0f}, with {work:.0f} of work"
    return f"Age of results from RTSP, 1080p at 30 frames/s, {name}", figures


def rows(folder):
    with swath.Detector() as detector:
        yield from accuracy(detector)
        frames, clip = flights.flight(flights.OBLIQUE, 20 / 30, 30, (1920, 1080)), folder / "v.mp4"
        write_video(clip, [frame.image for frame, _ in frames], 0, "libx264", X264)
        yield feed_delay("in process", detector, clip, folder)
    with server_process() as server, swath.Client(server.address) as client:
        yield feed_delay("through a server", client, clip, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        table(["Measure", "Result"], rows(Path(name)))
