"""Sends frames through a detector or a server, and hands the answers to the outputs."""

import signal
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import typer

import swath
from swath.cli.memory import tune_malloc
from swath.cli.options import check_place, credentials_from, listed
from swath.cli.report import Report
from swath.cli.terminal import plural, progress, say
from swath.errors import InputError
from swath.frames import Answer, Frame, Options
from swath.outputs.base import Output, Record
from swath.outputs.choose import Destinations

if TYPE_CHECKING:
    from swath.client.blocking import Client
    from swath.detector import Detector


class Source(Protocol):
    """Photos, a video or a feed."""

    @property
    def inputs(self) -> Sequence[str | Path]: ...
    @property
    def frame_count(self) -> int | None: ...
    @property
    def live(self) -> bool: ...
    @property
    def rate(self) -> float: ...
    @property
    def skipped(self) -> int: ...
    def __iter__(self) -> Iterator[Frame]: ...
    def describe(self, frame: Frame | None) -> dict[str, Any]:
        """Return the fields that start a frame's line, or that of the source's own error."""

    def close(self) -> None: ...


def _connect(context: typer.Context) -> "Detector | Client":
    check_place(context)
    flags = context.params
    if flags["server"] is None:
        return swath.Detector(
            flags["model"], flags["backend"], flags["device"], flags["classifier"]
        )
    credentials = credentials_from(context)
    return swath.Client(flags["server"], reconnect_s=flags["reconnect"], credentials=credentials)


def _records(source: Source, answers: Iterable[Answer]) -> Iterator[Record]:
    try:
        for answer in progress(answers, "detecting", source.frame_count):
            yield Record(answer, source.describe(answer.frame))
    except InputError as error:  # no more frames can be had
        yield Record(Answer(Frame(b""), error=error), source.describe(None))


@dataclass
class _Interruption:
    """Ctrl-C and SIGTERM end a run between two frames' writes, never in the middle of one."""

    is_writing: bool = False
    was_asked: bool = False

    def __call__(self, *_: object) -> None:
        is_again, self.was_asked = self.was_asked, True
        if is_again or not self.is_writing:
            raise KeyboardInterrupt


def run(context: typer.Context, source: Source) -> None:
    """Process every frame. The exit status is 1 if any failed, and 130 if it was cut short."""
    tune_malloc()
    flags, stop, dropped = context.params, _Interruption(), 0
    options = Options(
        flags["score"], flags["gsd"], listed(flags["classes"]), flags.get("ignore_tags", False)
    )
    paths = [Path(path) for path in flags["out"] or ()]
    models = filter(None, (flags["model"], flags["classifier"]))
    destinations = Destinations(paths, [*source.inputs, *models])
    is_viewed = flags["view"] or flags["view_port"] is not None
    wants_positions = is_viewed or any(
        path.suffix.lower() in (".geojson", ".kml") for path in paths
    )
    report = Report(as_json=flags["as_json"], wants_positions=wants_positions)
    with closing(source), closing(_connect(context)) as detector, ExitStack() as stack:
        (card := detector.card()).chosen(options.classes)  # an unknown one is named once
        outputs: list[Output] = [report]
        if is_viewed:
            from swath.view.server import View

            outputs.append(view := stack.enter_context(closing(View(flags["view_port"] or 0))))
            say(f"the live view is at {view.url}")
        frames: Iterable[Frame] = source
        if flags["server"] and (is_viewed or destinations.need_pixels):
            from swath.imaging.packets import with_pictures

            frames = with_pictures(source)
        backend, start = detector.backend, time.perf_counter()
        with ExitStack() as files, suppress(KeyboardInterrupt):
            files.callback(report.close)
            outputs += (
                files.enter_context(closing(o)) for o in destinations.open(card.labels, source.rate)
            )
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, stop)
            for record in _records(
                source, detector.stream(frames, live=source.live, **asdict(options))
            ):
                dropped += record.answer.dropped
                if is_viewed:
                    view.state.dropped = dropped + source.skipped
                stop.is_writing = True
                for output in () if record.answer.dropped else outputs:
                    output.add(record)
                if stop.was_asked:
                    break
                stop.is_writing = False
        others = {"failed": report.failures, "dropped": dropped + source.skipped}
        say(
            f"{plural(report.objects, 'detection')} in {plural(report.frames, 'frame')}, "
            f"{time.perf_counter() - start:.2f} s on {backend}"
            + "".join(f"; {count} {what}" for what, count in others.items() if count)
        )
        if is_viewed and sys.stdin.isatty() and not stop.was_asked:
            say("the view stays open until Ctrl-C")
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(60)
        was_cut_short = stop.was_asked and not source.live and report.frames != source.frame_count
    if report.failures or was_cut_short:
        raise typer.Exit(1 if report.failures else 130)
