"""What a run tells the person who started it."""

import json
from collections import Counter
from collections.abc import Iterator

from swath.cli.options import POSE_FLAGS
from swath.cli.terminal import plural, say, show
from swath.outputs.base import Record
from swath.pose import FOR_A_PLAN
from swath.results import Result

_FOR_POSITIONS = ("yaw_deg", "lat", "lon")


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "nothing found"


def summary(result: Result) -> str:
    plan = result.plan
    size = f"{plural(len(plan.tiles), 'tile')}, {plan.pixels / 1e6:.1f} MP"
    return f"{counted(Counter(result.detections.captions))} ({plan.mode} plan, {size})"


def _notes(result: Result, wants_positions: bool, said: set[str]) -> Iterator[tuple[str, str]]:
    """Yield what deserves saying once, each under a key that tells it from the others."""
    yield from ((warning, f"warning: {warning}") for warning in result.warnings)
    known, flags = result.pose.known(), {field: f"--{flag}" for flag, field in POSE_FLAGS.items()}
    needs = {"using a full grid": FOR_A_PLAN}
    if wants_positions or known.keys() & _FOR_POSITIONS:
        needs["no positions on the ground"] = _FOR_POSITIONS
    for effect, fields in needs.items():
        if missing := [field for field in fields if field not in known and field not in said]:
            said.update(missing)
            names = ", ".join(f"{field} ({flags[field]})" for field in missing)
            yield names, f"{effect}: the pose lacks {names}"
    if estimate := result.estimate:
        implied = f"the cars in view imply an altitude of {estimate.altitude_m:.0f} m"
        if estimate.pitch_deg is not None:
            implied += f" and a pitch of {estimate.pitch_deg:.0f}"
        elif result.pose.altitude_m is not None:
            implied += f", not {result.pose.altitude_m:.0f} m"
        if estimate.hfov_deg:
            implied += f", if the field of view is {estimate.hfov_deg:.0f}"
        yield "estimate", f"{implied}; planning by that estimate"
    elif (reason := result.plan.reason) and known.keys() >= set(FOR_A_PLAN):
        yield reason, f"using a full grid: {reason}"


class Report:
    """An output that is the terminal."""

    def __init__(self, *, as_json: bool, wants_positions: bool) -> None:
        self._as_json, self._wants_positions = as_json, wants_positions
        self._said: set[str] = set()
        self.frames = self.failures = self.objects = 0
        self.counts = Counter[str]()

    def add(self, record: Record) -> None:
        head, result = record.head, record.answer.result
        name = head["source"] + (f" frame {head['frame']}" if "frame" in head else "")
        if result is None:
            self.failures += 1
            say(f"error: {f'{name}: ' * ('frame' in head)}{record.answer.error}")
        else:
            self.frames, self.objects = self.frames + 1, self.objects + len(result.detections)
            self.counts = Counter(result.counts)
            for key, note in _notes(result, self._wants_positions, self._said):
                if key not in self._said:
                    self._said.add(key)
                    say(note)
        if self._as_json:
            print(json.dumps(record.line), flush=True)
        elif result:
            show(f"{name}: {summary(result)}")

    def close(self) -> None:
        if self.frames > 1:
            (say if self._as_json else show)(f"distinct objects: {counted(self.counts)}")
