"""What a run amounts to, and whether that meets a target."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from swath.loadtest.drones import Flown, Load, Record
from swath.results import STAGES

_BUSIEST, _LAG_SHARE, _LEAST_LAG_MS = 0.85, 0.1, 5.0
_OUTCOMES = ("result", "dropped", "error", "unsent", "unanswered")


@dataclass(frozen=True)
class Target:
    p99_ms: float = 1000
    dropped: float = 0.05
    """The share of the frames that may be dropped."""


@dataclass(frozen=True)
class Figures:
    streams: int
    offered_fps: float
    throughput_fps: float
    goodput_fps: float
    """Results that came within the latency target."""
    latency_ms: dict[str, float]
    frames: dict[str, int]
    """By outcome; and `repeated`, the answers beyond a frame's first."""
    errors: dict[str, int]
    stages_ms: dict[str, float]
    megapixels: float
    generator: dict[str, float]
    generator_was_limit: bool
    by_second: list[dict[str, float]]
    """The latency of the frames due in each second, and the results that came in it."""

    @property
    def has_failures(self) -> bool:
        return bool(self.errors or self.frames["unanswered"] or self.frames["repeated"])

    def misses(self, target: Target) -> list[str]:
        offered = sum(self.frames[outcome] for outcome in _OUTCOMES)
        p99_ms, share = self.latency_ms["p99"], self.frames["dropped"] / offered
        found = {
            f"p99 is {p99_ms:,.0f} ms, over {target.p99_ms:,g}": p99_ms > target.p99_ms,
            f"{share:.1%} were dropped, over {target.dropped:.1%}": share > target.dropped,
        }
        for name in ("unsent", "unanswered", "repeated"):
            found[f"{self.frames[name]} frames were {name}"] = self.frames[name] > 0
        found |= {f"{count} errors: {text}": True for text, count in self.errors.items()}
        return [text for text, is_missed in found.items() if is_missed]


def _latencies_s(records: list[Record], ended_s: float) -> list[float]:
    """A frame with no result of its own waits for a later frame's, or for the end of the run.

    Leaving those out would hide a stall, after which a live stream drops all that it held up.
    """
    waits, next_s = [], ended_s
    for record in reversed(records):
        if record.outcome == "result":
            next_s = record.ended_s
        waits.append(next_s - record.due_s)
    return waits[::-1]


def summarise(flown: Flown, load: Load, target: Target) -> Figures:
    records = [record for stream in flown.streams for record in stream.values()]
    waits = [_latencies_s(list(stream.values()), flown.ended_s) for stream in flown.streams]
    latencies_ms = np.concatenate(waits) * 1000
    is_result = np.array([record.outcome == "result" for record in records])
    came_s = np.array([record.ended_s for record in records])[is_result]
    due_second = np.array([record.due_s for record in records]).astype(int)
    span_s = max(load.seconds, float(np.ptp(came_s)) if len(came_s) else 0)
    outcomes, results = Counter(record.outcome for record in records), max(1, len(came_s))
    lags_s = np.sort(flown.lags_s or [0.0])
    # A stall is one late timer, so each counts by how long it was.
    lag_ms = (
        float(lags_s[np.searchsorted(lags_s.cumsum(), lags_s.sum() - 0.01 * flown.ended_s)]) * 1000
    )
    shown = {"p50": 50, "p95": 95, "p99": 99, "max": 100}
    return Figures(
        streams=load.streams,
        offered_fps=round(len(records) / load.seconds, 2),
        throughput_fps=round(len(came_s) / span_s, 2),
        goodput_fps=round(int((latencies_ms[is_result] <= target.p99_ms).sum()) / span_s, 2),
        latency_ms={n: round(float(np.percentile(latencies_ms, q)), 1) for n, q in shown.items()},
        frames={name: outcomes[name] for name in _OUTCOMES} | {"repeated": flown.repeated},
        errors=dict(flown.errors.most_common(10)),
        stages_ms={stage: round(flown.totals.get(stage, 0) / results, 2) for stage in STAGES},
        megapixels=round(flown.totals.get("megapixels", 0) / results, 2),
        generator={"lag_p99_ms": round(lag_ms, 1), "busy": round(flown.busy, 2)},
        generator_was_limit=flown.busy > _BUSIEST
        or lag_ms > max(_LEAST_LAG_MS, _LAG_SHARE * target.p99_ms),
        by_second=[
            {
                "second": second,
                "p50_ms": round(float(np.median(own)), 1),
                "max_ms": round(float(own.max()), 1),
                "results": int((came_s.astype(int) == second).sum()),
            }
            for second in range(math.ceil(load.seconds))
            if len(own := latencies_ms[due_second == second])
        ],
    )
