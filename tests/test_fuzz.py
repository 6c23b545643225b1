"""A short, seeded run of each fuzz target, and what longer runs of `scripts/fuzz.py` found."""

import json
import random

import pytest

from swath.v1 import swath_pb2 as pb
from tests.support.fuzzing import COCO, POSE, TARGETS, attempt, mutate

pytestmark = pytest.mark.timeout(60)
HUGE = "9" * 5000


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, about damaged tags
@pytest.mark.filterwarnings("ignore:overflow")  # a card's sizes may be any finite number
@pytest.mark.parametrize("name", TARGETS)
def test_mutated_input_is_taken_or_refused(name):
    if not (seeds := list(TARGETS[name][1]())):
        pytest.skip("its seeds are the real telemetry files, which are not here")
    rng = random.Random(0)
    inputs = (mutate(mutate(rng.choice(seeds), rng), rng) for _ in range(250))
    assert any([attempt(name, data) for data in inputs])  # noqa: C419  (every one must run)


def polygon(first):
    return json.dumps(COCO).replace("[[1, 1,", f"[[{first}, 1,")


FOUND = [
    ("srt", f"{HUGE}:00:00,000 --> 00:00:01,000\n[rel_alt: 5]"),
    ("srt", "\n" * 200_000),
    ("xml", f'<annotations><track label="a"><box frame="{HUGE}"/></track></annotations>'),
    *(("coco", polygon(number)) for number in ("1e308", HUGE[:400], HUGE)),
    ("klv", bytes.fromhex("060e2b34020b01010e01030101000000 820204 02820200") + b"\xff" * 512),
    ("coco", "[" * 100_000),
    ("settings", f"max_calls = {HUGE}"),
    ("settings", f"listen = 'localhost:{HUGE}'"),
]


@pytest.mark.parametrize(("name", "data"), FOUND, ids=lambda value: str(value)[:12])
def test_what_once_crashed_or_hung_is_refused(name, data):
    assert not attempt(name, data.encode() if isinstance(data, str) else data)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "extreme",
    [
        {"capture_time_s": -1e308},
        {"pose": POSE | {"altitude_m": 1e-300, "hfov_deg": 0.1, "lat": 0}},
    ],
)
def test_a_request_at_the_ends_of_its_ranges_is_taken(extreme):
    request = pb.StreamRequest.FromString(TARGETS["request"][1]()[-1])
    request.MergeFrom(pb.StreamRequest(frame=extreme))
    assert attempt("request", request.SerializeToString())
