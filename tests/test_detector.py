import numpy as np
import pytest

import swath
from swath.geometry.overlap import rotated_iou


def test_a_grey_array_equals_its_three_channel_copy(detector, car_park):
    for grey in (np.full((64, 64), 128, np.uint8), car_park[..., 1]):
        one, three = (
            detector.detect(i, min_score=0).detections for i in (grey, np.dstack([grey] * 3))
        )
        assert len(one)
        np.testing.assert_array_equal(one.boxes, three.boxes)


def test_one_object_has_one_box(detector, frame):
    boxes = detector.detect(frame.image, frame.pose).detections.boxes
    assert len(boxes) > 40
    assert np.triu(rotated_iou(boxes, boxes), 1).max() < 0.6


def test_detections_are_selected_like_an_array(detector, car_park):
    found = detector.detect(car_park).detections
    assert np.all(np.diff(found.scores) <= 0)
    assert set(found[found.labels == "car"].labels) == {"car"}
    assert found[1:3].to_dicts() == found[[1, 2]].to_dicts() == found.to_dicts()[1:3]
    assert found[found.scores > 2].corners.shape == (0, 4, 2)


def test_a_higher_threshold_only_removes_boxes(detector, car_park):
    low, high = (detector.detect(car_park, min_score=s).detections for s in (0.3, 0.7))
    assert len(high) < len(low)
    np.testing.assert_array_equal(high.boxes, low[low.scores >= 0.7].boxes)


def test_a_stream_answers_in_order_past_bad_frames(either, car_park, tmp_path):
    images = [car_park, b"junk", tmp_path / "gone.jpg", np.zeros((4, 4, 5), np.uint8), car_park]
    answers = list(either.stream(swath.Frame(image, id=n) for n, image in enumerate(images * 3)))
    assert [answer.frame.id for answer in answers] == list(range(15))
    assert [answer.result is not None for answer in answers] == [
        True,
        False,
        False,
        False,
        True,
    ] * 3
    assert isinstance(answers[2].error, swath.InputError)
    assert "gone.jpg: cannot read" in str(answers[2].error)


def test_a_source_may_reuse_its_array(either, car_park):
    def frames():
        buffer = np.empty_like(car_park)
        for number in range(8):
            buffer[:] = car_park if number % 2 else 0
            yield swath.Frame(buffer)

    assert [len(a.result.detections) > 0 for a in either.stream(frames())] == [False, True] * 4


def test_frames_read_before_a_source_fails_are_answered(either, car_park):
    def frames():
        yield from [swath.Frame(car_park)] * 3
        raise OSError("the card was pulled")

    answers = []
    with pytest.raises(OSError, match="pulled"):
        answers.extend(either.stream(frames()))
    assert [answer.result is not None for answer in answers] == [True] * 3


def test_classes_keeps_only_those_that_it_names(either, frame):
    every = either.detect(frame.image, frame.pose).detections
    cars = either.detect(frame.image, frame.pose, classes=["Car"]).detections
    assert set(every.labels) > set(cars.labels) == {"car"}
    assert len(cars) == pytest.approx((every.labels == "car").sum(), rel=0.05)
    with pytest.raises(swath.InputError, match="no class 'tram'; its classes are car"):
        either.detect(frame.image, classes=["tram"])


@pytest.mark.parametrize("option", [{"min_score": 2}, {"gsd_m": 0}, {"gsd_m": float("nan")}])
def test_a_bad_option_is_refused_by_name(either, car_park, option):
    with pytest.raises(swath.InputError, match=next(iter(option))):
        either.detect(car_park, **option)


def test_a_closed_detector_says_so(car_park):
    with swath.Detector() as detector:
        pass
    with pytest.raises(swath.SwathError, match="closed"):
        detector.detect(car_park)
