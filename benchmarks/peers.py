"""Times swath and its peers in turns, so that a noisy machine slows them all alike."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from contenders import YOLO_FILES
from measure import table
from worker import PEERS, Worker

from swath.geometry.camera import Camera
from swath.loadtest.workload import CODRONE_POSES
from swath.model.file import read_model
from swath.planning.planner import needed_pixels

SWATH, FLOOR = "swath, one frame at a time", "the network alone on swath's plan, plus the decode"
STREAMED, NO_POSE, SAME_MODEL = "swath, streamed", "swath, no pose", "supervision, swath's model"
EVERY_FRAME, A_FEW_FRAMES, ONE_FRAME, ROUNDS = 1, 7, 20, 3


def fastest_backend(kind, folder, data):
    times = {}
    for backend in YOLO_FILES:
        with Worker(kind, folder, backend) as worker:
            worker.ask(data=data, stride=ONE_FRAME)
            times[backend] = worker.ask(data=data, stride=A_FEW_FRAMES)["ms"]
    print(kind, times, file=sys.stderr)
    return min(times, key=times.get)


def measure(data, stack):
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    os.environ.update(YOLO_CONFIG_DIR=folder)
    export = [PEERS, "-c", f"import contenders; contenders.export_yolo({folder!r})"]
    subprocess.run(export, cwd=Path(__file__).parent, check=True, stdout=sys.stderr)
    backends = {
        kind: fastest_backend(f"{kind}Yolo", folder, data) for kind in ("Supervision", "Sahi")
    }
    workers = {
        SWATH: Worker("Swath"),
        FLOOR: Worker("Floor"),
        STREAMED: Worker("Swath", streamed=True),
        NO_POSE: Worker("Swath", use_pose=False),
        SAME_MODEL: Worker("SupervisionSwathModel"),
    }
    for name, (kind, backend) in zip(("supervision", "SAHI"), backends.items(), strict=True):
        workers[f"{name}, YOLO26n-obb on {backend}"] = Worker(f"{kind}Yolo", folder, backend)
    # A slicer's time does not depend on the pose, so the slow ones get each real frame once.
    strides = {name: A_FEW_FRAMES if "YOLO" in name else EVERY_FRAME for name in workers}
    for name, worker in workers.items():
        stack.enter_context(worker).ask(data=data, stride=strides[name])  # warm-up
    rounds = [
        {n: w.ask(data=data, stride=strides[n]) for n, w in workers.items()} for _ in range(ROUNDS)
    ]
    return {n: sorted((r[n] for r in rounds), key=lambda f: f["ms"])[ROUNDS // 2] for n in workers}


def row(name, figures):
    stages = ", ".join(
        f"{n} {share:.0%}" for n, share in figures["shares"].items() if share > 0.005
    )
    return name, figures["ms"], figures["megapixels"], stages or "overlapped", figures["peak_mb"]


def main(data):
    with ExitStack() as stack:
        figures = measure(data, stack)
    table(["", "ms a frame", "MP", "Stages", "Peak MB"], (row(*each) for each in figures.items()))
    ms, card = {name: each["ms"] for name, each in figures.items()}, read_model().card
    peer = min(each for name, each in ms.items() if "YOLO" in name)
    needed = [needed_pixels(Camera.from_pose(3840, 2160, pose), card) for pose in CODRONE_POSES]
    planned = figures[SWATH]["megapixels"] * 1e6 * len(needed)
    rows = [
        ("The fastest peer", f"{peer / ms[SWATH]:.1f}×", "10×"),
        ("supervision with swath's model", f"{ms[SAME_MODEL] / ms[SWATH]:.1f}×", "3×"),
        ("The same, with no pose for swath", f"{ms[SAME_MODEL] / ms[NO_POSE]:.2f}×", "1.4×"),
        ("The rate of the network and the decode alone", f"{ms[FLOOR] / ms[SWATH]:.0%}", "90%"),
        ("The pixels that the pose needs", f"{planned / sum(needed):.2f}×", "at most 1.3×"),
    ]
    table(["swath, one frame at a time, against", "Measured", "Target"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
