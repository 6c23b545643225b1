"""`swath loadtest`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from swath.cli import options as flags
from swath.cli.memory import tune_malloc
from swath.cli.terminal import say, show
from swath.errors import InputError
from swath.pose import Pose, checked_number

if TYPE_CHECKING:
    from swath.loadtest.figures import Figures


def _pose(text: str) -> Pose:
    """Read ALTITUDE,PITCH with an optional HFOV, or `none` for a frame with no pose."""
    if text.lower() == "none":
        return Pose()
    try:
        altitude, pitch, hfov = map(float, (*text.split(","), "74")[: max(3, text.count(",") + 1)])
    except ValueError:
        raise InputError(f"--pose is like 60,-30 or 60,-30,74 or none, not {text!r}") from None
    return Pose(altitude_m=altitude, pitch_deg=pitch, hfov_deg=hfov)


def _start_server(context: typer.Context, stack: ExitStack) -> str:
    from swath.server.process import server_process

    say("starting a server, which shares this machine's cores with the generator")
    chosen = {name: context.params[name] for name in ("model", "classifier", "backend", "device")}
    options = [f"--{name}={value}" for name, value in chosen.items() if value]
    return stack.enter_context(server_process(*options)).address


def loadtest(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT...]", help="Photos or a video; else rendered 4K frames."),
    ] = None,
    streams: Annotated[
        int, typer.Option(metavar="N", min=1, max=1024, help="Drones; a sweep starts there.")
    ] = 1,
    fps: Annotated[float, typer.Option(metavar="N", help="Frames a second from each.")] = 2,
    seconds: Annotated[float, typer.Option(metavar="S", help="The length of each run.")] = 20,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Find the most streams that meet the target.")
    ] = False,
    p99: Annotated[
        float | None, typer.Option(metavar="MS", help="The latency target; 1000 unless stated.")
    ] = None,
    max_dropped: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Part of the target; 0.05 unless stated.")
    ] = None,
    mode: Annotated[
        Literal["live", "lossless", "single"],
        typer.Option(help="single makes one call a frame, with the target as its deadline."),
    ] = "live",
    poses: Annotated[
        list[str] | None,
        typer.Option("--pose", metavar="M,DEG", help="Altitude and pitch; repeat it for a mix."),
    ] = None,
    out: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Write a .json or .html report.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write the report as JSON.")] = False,
    model: flags.Model = None,
    classifier: flags.Classifier = None,
    backend: flags.Backend = "auto",
    device: flags.Device = None,
    server: flags.Server = None,
    token_file: flags.TokenFile = None,
    tls: flags.Tls = False,
    ca: flags.Ca = None,
    cert: flags.Cert = None,
    key: flags.Key = None,
    insecure: flags.Insecure = False,
) -> None:
    """Fly simulated drones against a server, or one of its own, to find how many it carries."""
    from swath.client.connection import Credentials
    from swath.loadtest import report, workload
    from swath.loadtest.drones import Load
    from swath.loadtest.figures import Target
    from swath.loadtest.run import LoadTest

    flags.check_place(context)
    writers = {".json": report.as_json, ".html": report.as_html}
    for path in out or ():
        if path.suffix.lower() not in writers or path.is_dir():
            raise InputError(f"{path}: --out is a file that ends in .json or .html")
        path.parent.mkdir(parents=True, exist_ok=True)
    target = Target(
        checked_number("--p99", Target.p99_ms if p99 is None else p99, 1, 600_000),
        checked_number(
            "--max-dropped", Target.dropped if max_dropped is None else max_dropped, 0, 1
        ),
    )
    load = Load(
        streams, checked_number("--seconds", seconds, 1, 86_400), mode, target.p99_ms / 1000
    )
    mix, tell = [_pose(text) for text in poses or ()], say if as_json else show
    tune_malloc()
    sent = workload.prepare(inputs or (), mix, checked_number("--fps", fps, 0.01, 1000))

    def tell_row(cells: "list[str] | tuple[str, ...]") -> None:
        tell("  ".join(map(str.rjust, cells, (len(name) + 1 for name in report.HEADER))))

    def tell_run(run: "Figures") -> None:
        tell_row(report.row(run, target))

    with ExitStack() as stack:
        credentials = flags.credentials_from(context) if server else Credentials()
        test = LoadTest(server or _start_server(context, stack), credentials, sent, load, target)
        running = test.warm_up()
        tell(f"{running}; {sent.description}; {mode}, {fps:g} frames/s a stream for {seconds:g} s")
        tell_row(report.HEADER)
        most = test.sweep(tell_run) if sweep else None
        if not sweep:
            tell_run(test.measure(streams))
    found = report.Findings(
        running, sent.description, mode, fps, seconds, target, test.runs, most, test.verdict(most)
    )
    stages = (f"{stage} {ms:.1f}" for stage, ms in found.main_run.stages_ms.items() if ms)
    tell(f"the server's ms a frame: {', '.join(stages) or 'none was done'}")
    for line in found.verdict:
        tell(line)
    for path in out or ():
        path.write_text(writers[path.suffix.lower()](found), "utf-8")
    if as_json:
        print(report.as_json(found))
    is_stated, run = p99 is not None or max_dropped is not None, found.main_run
    is_missed = is_stated and run.misses(target) if most is None else most < streams
    if is_missed or run.has_failures:
        raise typer.Exit(1)
