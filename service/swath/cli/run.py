"""Sends frames through a detector or a server, and reports the answers."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import swath
from swath.cli.options import listed
from swath.cli.terminal import plural, progress, say, show
from swath.errors import InputError, SwathError
from swath.frames import Answer, Frame, Options
from swath.imaging.decode import read_pixels
from swath.imaging.draw import draw_detections, save_picture
from swath.results import Result
from swath.sources.files import PICTURE_ENDING

if TYPE_CHECKING:
    from swath.detector import Detector
    from swath.rpc.client import Client


def summary(result: Result) -> str:
    counts = Counter(result.detections.captions).most_common()
    objects = ", ".join(f"{count} {label}" for label, count in counts) or "nothing found"
    plan = result.plan
    tiles = plural(len(plan.tiles), "tile")
    return f"{objects} ({plan.mode} plan, {tiles}, {plan.pixels / 1e6:.1f} MP)"


class Report:
    """Writes one line a frame, and a picture if a folder is given. `video` names their source."""

    def __init__(
        self, as_json: bool, out: Path | None, inputs: Iterable[str], video: str | None = None
    ) -> None:
        self._as_json, self._out, self._video = as_json, out, video
        self._taken = {str(Path(name).resolve()).casefold() for name in inputs} if out else set()
        self._copies: Counter[str] = Counter()
        self._said: set[str] = set()
        self.frames = self.failures = self.objects = 0
        if out:
            out.mkdir(parents=True, exist_ok=True)

    def add(self, answer: Answer) -> None:
        frame, result = answer.frame, answer.result
        source = self._video or str(frame.image)
        head: dict[str, Any] = {"source": source}
        name, stem = source, Path(source).stem
        if self._video:
            head |= {"frame": frame.id, "time_s": frame.capture_time_s}
            name, stem = f"{source} frame {frame.id}", f"{stem}-{frame.id:06}"
        if result is None:
            self._fail(head, str(answer.error))
            return
        self.frames += 1
        self.objects += len(result.detections)
        notes = [f"warning: {warning}" for warning in result.warnings]
        if result.plan.reason:
            notes.append(f"using a full grid: {result.plan.reason} (see Pose in --help)")
        for note in notes:
            if note not in self._said:
                self._said.add(note)
                say(note)
        if self._as_json:
            print(json.dumps(head | result.to_dict()), flush=True)
        else:
            show(f"{name}: {summary(result)}")
        if self._out:
            pixels = read_pixels(frame.image).copy()
            draw_detections(pixels, result.detections)
            save_picture(self._picture_path(self._out, stem), pixels)

    def fail_source(self, error: SwathError) -> None:
        """Report that no more frames can be had."""
        self._fail({"source": self._video}, str(error))

    def _fail(self, head: dict[str, Any], message: str) -> None:
        self.failures += 1
        say(f"error: {message}")
        if self._as_json:
            print(json.dumps(head | {"error": message}), flush=True)

    def _picture_path(self, folder: Path, stem: str) -> Path:
        """Return a name that is neither an input's nor that of another picture of this run."""
        while True:
            self._copies[stem] += 1
            number = f"-{self._copies[stem]}" if self._copies[stem] > 1 else ""
            path = folder / f"{stem}{number}{PICTURE_ENDING}"
            if (key := str(path.resolve()).casefold()) not in self._taken:
                self._taken.add(key)
                return path


def _connect(flags: dict[str, Any]) -> "Detector | Client":
    if flags["server"] is None:
        return swath.Detector(
            flags["model"], flags["backend"], flags["device"], flags["classifier"]
        )
    if flags["model"] or flags["classifier"] or flags["device"] or flags["backend"] != "auto":
        raise InputError(
            "with --server, give --model, --classifier, --backend and --device to `swath serve`"
        )
    return swath.Client(flags["server"])


def run(context: typer.Context, frames: Iterable[Frame], total: int | None, report: Report) -> None:
    """Process every frame; the exit status is 1 if any failed."""
    options = Options(
        context.params["score"], context.params["gsd"], listed(context.params["classes"])
    )
    with _connect(context.params) as detector:
        detector.card().chosen(options.classes)  # an unknown one is named once, not for each frame
        backend, start = detector.backend, time.perf_counter()
        answers = detector.stream(frames, **asdict(options))
        try:
            for answer in progress(answers, "detecting", total):
                report.add(answer)
        except InputError as error:
            report.fail_source(error)
        seconds = time.perf_counter() - start
    failed = f"; {report.failures} failed" if report.failures else ""
    say(
        f"{plural(report.objects, 'detection')} in {plural(report.frames, 'frame')}, "
        f"{seconds:.2f} s on {backend}{failed}"
    )
    if report.failures:
        raise typer.Exit(1)
