"""The shipped model on rendered flights."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import swath
from swath.geometry.ground import POSITION, SPEED, metres_from
from tests.support.flights import TRAFFIC_M_S, flight, matches

OBLIQUE = swath.Pose(altitude_m=70, pitch_deg=-55, hfov_deg=74)


@pytest.mark.parametrize(("pitch", "origin"), [(-90, (46.8, -92.0)), (-50, (-16.8, 179.9995))])
def test_positions_are_within_a_third_of_a_metre(detector, pitch, origin):
    ((frame, (_, pixels, places, _)),) = flight(
        replace(OBLIQUE, pitch_deg=pitch), 1, 1, origin=origin
    )
    found = detector.detect(frame.image, frame.pose).detections
    rows, vehicles = matches(found, pixels)
    ours, theirs = (
        metres_from(places[0], p) for p in (found.ground[rows, POSITION], places[vehicles])
    )
    assert len(rows) > 30
    assert np.mean(np.hypot(*(ours - theirs).T) < 0.3) >= 0.95
    assert (np.ptp(found.ground[:, 3]) > 359) == (origin[1] > 179)


@pytest.fixture(scope="module")
def oblique():
    return list(flight(OBLIQUE, 2.8, 5))


def late_recall(detector, frames, **wrong):
    told = [replace(frame, pose=replace(frame.pose, **wrong)) for frame, _ in frames]
    late = [
        (a.result, truth[1]) for a, (_, truth) in zip(detector.stream(told), frames, strict=True)
    ][10:]
    hits = sum(len(set(matches(result.detections, pixels)[1])) for result, pixels in late)
    return hits / sum(len(pixels) for _, pixels in late), late[-1][0]


@pytest.fixture(scope="module")
def true_recall(detector, oblique):
    recall, last = late_recall(detector, oblique)
    assert recall > 0.85
    assert last.estimate is None
    return recall


@pytest.mark.parametrize(
    "wrong", [{"altitude_m": 70 / 3}, {"altitude_m": 210}, {"pitch_deg": None}], ids=str
)
def test_the_cars_correct_a_pose(client, oblique, true_recall, wrong):
    recall, last = late_recall(client, oblique, **wrong)
    assert recall >= true_recall - 0.02
    assert last.plan.mode == "pose"
    assert last.pose == replace(oblique[-1][0].pose, **wrong)
    assert last.estimate.altitude_m == pytest.approx(70, rel=0.15)
    assert last.estimate.pitch_deg == (pytest.approx(-55, abs=10) if "pitch_deg" in wrong else None)


@pytest.fixture(scope="module")
def with_traffic():
    frames = list(
        flight(replace(OBLIQUE, altitude_m=50, pitch_deg=-80), 7, 10, (1280, 720), traffic=True)
    )
    return [frames[n] for n in sorted(np.random.default_rng(0).permutation(70)[:56])]


@pytest.mark.parametrize("has_pose", [True, False])
def test_ids_hold_under_camera_motion_and_dropped_frames(detector, with_traffic, has_pose):
    frames = [frame if has_pose else replace(frame, pose=None) for frame, _ in with_traffic]
    pairs, views, boxes, speeds = Counter(), Counter(), 0, {False: [], True: []}
    for answer, (_, (names, pixels, _, is_moving)) in zip(
        detector.stream(frames), with_traffic, strict=True
    ):
        found = answer.result.detections
        rows, vehicles = matches(found, pixels)
        pairs.update(zip(names[vehicles], found.track_ids[rows], strict=True))
        views.update(names)
        boxes += len(found)
        for moving, speed in zip(is_moving[vehicles], found.ground[rows, SPEED], strict=True):
            speeds[moving].append(speed)
    right, used = 0, set()
    for (name, number), count in pairs.most_common():
        if not {("vehicle", name), ("id", number)} & used:
            right, used = right + count, used | {("vehicle", name), ("id", number)}
    assert 2 * right / (boxes + views.total()) >= 0.95  # IDF1
    assert sum(answer.result.counts.values()) == pytest.approx(
        sum(n >= 3 for n in views.values()), rel=0.03
    )
    if has_pose:
        assert np.nanmedian(speeds[True]) == pytest.approx(TRAFFIC_M_S, abs=0.5)
        assert np.nanpercentile(speeds[False], 90) < 1
    else:
        assert np.isnan(speeds[True]).all()
