"""The shipped model on rendered flights."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from swath.backends.host import HostBackend
from swath.frames import Options
from swath.pipeline.engine import Engine
from tests.support.flights import (
    OBLIQUE,
    TRAFFIC_M_S,
    flight,
    late_recall,
    position_errors_m,
    tracking_scores,
    traffic_flight,
)
from tests.support.images import RedNetwork, painted

MIN_SCORE = 0.4
"""The town's dark cars score about the default threshold, which they cross by chance."""


@pytest.mark.parametrize(("pitch", "origin"), [(-90, (46.8, -92.0)), (-45, (-16.8, 179.9995))])
def test_positions_are_within_a_third_of_a_metre(card, pitch, origin):
    """With a network that sees exactly, so that this holds the geometry and the pipeline."""
    ((frame, truth),) = flight(replace(OBLIQUE, pitch_deg=pitch), 1, 1, origin=origin)
    with closing(Engine(HostBackend(RedNetwork(), card))) as engine:
        image = painted([(x, y, 30, 14, 0) for x, y in truth.pixels])
        found = engine.submit(image, frame.pose, Options()).result().detections
    errors_m = position_errors_m(found, truth)
    assert len(errors_m) > 30
    assert np.mean(errors_m < 0.3) >= 0.95
    assert (np.ptp(found.ground[:, 3]) > 359) == (origin[1] > 179)


def test_the_models_own_positions_are_near_too(detector):
    ((frame, truth),) = flight(replace(OBLIQUE, pitch_deg=-90), 1, 1)
    errors_m = position_errors_m(detector.detect(frame.image, frame.pose).detections, truth)
    assert np.median(errors_m) < 0.2


@pytest.fixture(scope="module")
def oblique():
    return list(flight(OBLIQUE, 2.5, 10))


@pytest.fixture(scope="module")
def true_recall(detector, oblique):
    recall, last = late_recall(detector, oblique, MIN_SCORE)
    assert recall > 0.85
    assert last.estimate is None
    return recall


@pytest.mark.parametrize(
    "wrong", [{"altitude_m": 70 / 3}, {"altitude_m": 210}, {"pitch_deg": None}], ids=str
)
def test_the_cars_correct_a_pose(client, oblique, true_recall, wrong):
    recall, last = late_recall(client, oblique, MIN_SCORE, **wrong)
    assert recall >= true_recall - 0.02
    assert last.plan.mode == "pose"
    assert last.pose == replace(oblique[-1][0].pose, **wrong)
    assert last.estimate.altitude_m == pytest.approx(70, rel=0.15)
    assert last.estimate.pitch_deg == (pytest.approx(-55, abs=10) if "pitch_deg" in wrong else None)


@pytest.fixture(scope="module")
def with_traffic():
    return traffic_flight()


@pytest.mark.parametrize("has_pose", [True, False])
def test_ids_hold_under_camera_motion_and_dropped_frames(detector, with_traffic, has_pose):
    scores = tracking_scores(detector, with_traffic, has_pose)
    assert scores["IDF1"] >= 0.95
    assert scores["counted"] == pytest.approx(scores["vehicles"], rel=0.03)
    if has_pose:
        assert np.median(scores["moving"]) == pytest.approx(TRAFFIC_M_S, abs=0.5)
        assert np.percentile(scores["parked"], 90) < 1
    else:
        assert not scores["moving"]
