"""A short, seeded run of each fuzz target, and what longer runs of `scripts/fuzz.py` found."""

import json
import random

import pytest

from tests.support.fuzzing import COCO, TARGETS, attempt, mutate

pytestmark = pytest.mark.timeout(60)
HUGE = "9" * 5000


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, about damaged tags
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
    ("coco", "[" * 100_000),
    ("settings", f"max_calls = {HUGE}"),
    ("settings", f"listen = 'localhost:{HUGE}'"),
]


@pytest.mark.parametrize(("name", "data"), FOUND, ids=lambda value: str(value)[:12])
def test_what_once_crashed_or_hung_is_refused(name, data):
    assert not attempt(name, data.encode() if isinstance(data, str) else data)
