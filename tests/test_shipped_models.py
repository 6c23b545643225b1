"""The shipped weights, on the real validation images."""

from dataclasses import replace

import numpy as np
import pytest

import swath
from swath.geometry.overlap import rotated_iou
from swath.model.file import SHIPPED, read_model
from swath_models.evaluation.predict import predict
from swath_models.evaluation.run import Request, chosen_images, evaluate_detector
from swath_models.evaluation.scorer import Scorer
from swath_models.evaluation.vocabulary import Vocabulary
from swath_models.recipe import read_recipe

VOCABULARY = Vocabulary(recipe=read_recipe("default"))


@pytest.fixture(scope="module")
def large(aerial):
    """The oriented 4K frames, with their poses."""
    items = chosen_images(Request(aerial, vocabulary=VOCABULARY))
    return [item for item in items if item.folder in ("songdo", "drashti-4k")]


def vehicles(detector, items, times=1.0, pitch=-90):
    told = [
        replace(i, pose=replace(i.pose, altitude_m=i.pose.altitude_m * times, pitch_deg=pitch))
        for i in items
    ]
    card = detector.card()
    thresholds = dict(zip(card.labels, card.thresholds(), strict=True))
    scorer = Scorer(items, list(predict(detector, told)), VOCABULARY, thresholds=thresholds)
    return scorer.tallies["vehicle"]


def test_accuracy_on_the_oriented_4k_frames(detector, large):
    assert len(large) == 3
    assert vehicles(detector, large).curve(np.ones(3, bool)).average_precision("all-point") >= 0.95


@pytest.mark.parametrize(("times", "pitch"), [(1 / 25, -90), (5, -90), (1, -30), (1, -10)])
def test_a_wrong_pose_costs_little_recall(detector, large, times, pitch):
    right, wrong = (
        vehicles(detector, large, *told).curve(np.ones(3, bool), reported=True).recall[-1]
        for told in ((), (times, pitch))
    )
    assert wrong >= right - 0.05


def test_the_thermal_model_scores_as_its_card_says(aerial):
    request = Request(aerial, vocabulary=Vocabulary(recipe=read_recipe("thermal")))
    with swath.Detector("thermal") as detector:
        rows = evaluate_detector(request, detector).summary["classes"]
        card = detector.card()
    assert rows["car"]["ap50"] >= 0.85
    assert rows["person"]["ap50"] == pytest.approx(card.accuracy["AP50 of person"], abs=0.02)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_card_gives_credit_accuracy_and_limits(name):
    card = read_model(name).card
    assert card.limits
    assert card.training_data
    assert all(source.credit for source in card.training_data)
    assert all(card.accuracy[f"AP50 of {label}"] >= 0.5 for label in card.labels)
    assert SHIPPED[name].stat().st_size < 10e6


def test_the_thermal_model_runs_on_the_device_path(car_park):
    pytest.importorskip("torch")
    with swath.Detector("thermal") as usual, swath.Detector("thermal", "torch", "cpu") as device:
        ours, theirs = (d.detect(car_park, min_score=0.2).detections for d in (device, usual))
    assert len(theirs) > 5
    assert np.median(rotated_iou(theirs.boxes, ours.boxes).max(axis=1)) > 0.9
