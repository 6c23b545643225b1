"""A load test's findings, as JSON and as one HTML page that loads nothing."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from html import escape
from pathlib import Path
from string import Template

from swath.loadtest.figures import Figures, Target

HEADER = (
    "streams",
    "offered/s",
    "results/s",
    "goodput/s",
    "p50 ms",
    "p95 ms",
    "p99 ms",
    "dropped",
    "errors",
    "target",
)
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#777")
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 500, 30, 240


@dataclass(frozen=True)
class Findings:
    server: str
    workload: str
    mode: str
    fps: float
    seconds: float
    target: Target
    runs: list[Figures]
    """By their number of streams."""
    most_streams: int | None
    """Present after a sweep."""
    verdict: list[str]

    @property
    def main_run(self) -> Figures:
        return next((r for r in self.runs if r.streams == self.most_streams), self.runs[0])


def row(run: Figures, target: Target) -> list[str]:
    rates = run.offered_fps, run.throughput_fps, run.goodput_fps
    cells = [str(run.streams), *(f"{rate:.1f}" for rate in rates)]
    cells += [f"{run.latency_ms[name]:,.0f}" for name in ("p50", "p95", "p99")]
    cells += [str(run.frames["dropped"]), str(sum(run.errors.values()))]
    return [*cells, ("missed" if run.misses(target) else "met") + "*" * run.generator_was_limit]


def _ticks(highest: float) -> list[float]:
    """Return round values from 0 to at least `highest`.

    >>> _ticks(730), _ticks(0)
    ([0, 200, 400, 600, 800], [0, 1])
    """
    power = 10 ** math.floor(math.log10(highest := max(highest, 1)))
    step = max(1, next(n * power // 10 for n in (2, 5, 10, 20) if highest <= n * power / 2))
    return [step * n for n in range(math.ceil(highest / step) + 1)]


def _plot(
    title: str, across: str, xs: Sequence[float], lines: Mapping[str, Sequence[float]]
) -> str:
    columns, rows = _ticks(max(xs)), _ticks(max(map(max, lines.values())))

    def place(x: float, y: float) -> tuple[float, float]:
        right, up = x / columns[-1] * (_RIGHT - _LEFT), y / rows[-1] * (_BOTTOM - _TOP)
        return round(_LEFT + right, 1), round(_BOTTOM - up, 1)

    parts = [f'<text x="{(_LEFT + _RIGHT) / 2}" y="276" text-anchor="middle">{across}</text>']
    for value in rows:
        y = place(0, value)[1]
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{value:,g}</text>')
    parts += [
        f'<text x="{place(v, 0)[0]}" y="258" text-anchor="middle">{v:,g}</text>' for v in columns
    ]
    for number, (name, ys) in enumerate(lines.items()):
        points, colour = list(map(place, xs, ys)), _COLOURS[number]
        path = " ".join(f"{x},{y}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in points]
        parts.append(f'<text x="{_LEFT + 100 * number}" y="16" fill="{colour}">{name}</text>')
    drawing = f'<svg viewBox="0 0 520 284" role="img" aria-label="{title}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{title}</figcaption>{drawing}</figure>"


def _plots(findings: Findings) -> list[str]:
    runs, main, plots = findings.runs, findings.main_run, []
    if len(runs) > 1:
        streams = [run.streams for run in runs]
        latency = {name: [run.latency_ms[name] for run in runs] for name in ("p50", "p95", "p99")}
        latency["target"] = [findings.target.p99_ms] * len(runs)
        names = ("offered", "throughput", "goodput")
        rates = {name: [getattr(run, f"{name}_fps") for run in runs] for name in names}
        plots.append(_plot("Latency, ms", "streams", streams, latency))
        plots.append(_plot("Frames a second", "streams", streams, rates))
    series = {name: [each[name] for each in main.by_second] for name in main.by_second[0]}
    seconds, suffix = series["second"], f"with {main.streams} streams"
    latency = {"median": series["p50_ms"], "longest": series["max_ms"]}
    plots.append(_plot(f"Latency {suffix}, ms", "second", seconds, latency))
    plots.append(_plot(f"Results {suffix}", "second", seconds, {"results": series["results"]}))
    return plots


def _table(header: Sequence[str], *rows: Sequence[str]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', cells) for cells in rows)}</table>"


def as_html(findings: Findings) -> str:
    stages, target = findings.main_run.stages_ms, findings.target
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        verdict="".join(f"<p><strong>{escape(line)}</strong></p>" for line in findings.verdict),
        setting=escape(
            f"{findings.server}. Each {findings.mode} stream sent {findings.workload}, at "
            f"{findings.fps:g} frames/s for {findings.seconds:g} s. The target is a p99 of "
            f"{target.p99_ms:,g} ms, with at most {target.dropped:.0%} dropped."
        ),
        runs=_table(HEADER, *(row(run, target) for run in findings.runs)),
        plots="".join(_plots(findings)),
        streams=findings.main_run.streams,
        stages=_table(list(stages), [f"{ms:.1f}" for ms in stages.values()]),
    )


def as_json(findings: Findings) -> str:
    return json.dumps(asdict(findings))
