"""Times swath and its peers in turns, so that a noisy machine slows them all alike."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import parts
from contenders import YOLO_FILES
from workload import mixed_frames

HERE = Path(__file__).parent
SAME_MODEL = "supervision, swath's model"
EVERY_FRAME, A_FEW_FRAMES = 1, 7


class Worker(subprocess.Popen):
    def __init__(self, python, kind, arguments, inputs):
        command = [python, HERE / "worker.py", json.dumps([kind, arguments, inputs])]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def time(self, stride):
        print(stride, file=self.stdin, flush=True)
        return json.loads(self.stdout.readline() or sys.exit(f"a contender failed: {self.args[2]}"))


def fastest_backend(python, kind, folder, inputs):
    times = {}
    for backend in YOLO_FILES:
        with Worker(python, kind, [folder, backend], inputs) as worker:
            worker.time(20)
            times[backend] = worker.time(A_FEW_FRAMES)["ms"]
    print(f"{kind}: " + ", ".join(f"{name} {ms:,.0f} ms" for name, ms in times.items()), flush=True)
    return min(times, key=times.get)


def print_table(figures):
    peer = min(each["ms"] for name, each in figures.items() if "YOLO" in name)
    print(
        "\n| | ms a frame | MP | boxes | stages | peak MB | against the fastest peer | same model |"
    )
    print("| --- |" + " ---: |" * 3 + " --- |" + " ---: |" * 3)
    for name, each in figures.items():
        shares = each["shares"] | {"other": 1 - sum(each["shares"].values())}
        stages = ", ".join(f"{n} {s:.0%}" for n, s in shares.items() if s > 0.005)
        cells = [f"{each['ms']:.1f}", f"{each['megapixels']:.1f}", f"{each['boxes']:.0f}"]
        cells += [stages if each["shares"] else "overlapped", f"{each['peak_mb']:.0f}"]
        cells += [f"{other / each['ms']:.1f}x" for other in (peer, figures[SAME_MODEL]["ms"])]
        print(f"| {name} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", help="3840x2160 JPEG files, or folders of them")
    parser.add_argument("--peers", required=True, help="the Python that has the peers")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    inputs, peers = options.inputs, options.peers
    frames = mixed_frames(inputs)

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
        os.environ.update(YOLO_CONFIG_DIR=folder, ORT_DISABLE_TELEMETRY="1")
        os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1")
        print("YOLO26n-obb is built from its config: untrained, so its slicers merge no boxes.")
        export = f"import contenders; contenders.export_yolo({folder!r})"
        subprocess.run([peers, "-c", export], cwd=HERE, check=True)
        entries = {
            "swath, one frame at a time": (sys.executable, "Swath", []),
            "swath, streamed": (sys.executable, "Swath", [True]),
            "swath, no pose, one at a time": (sys.executable, "Swath", [False, False]),
            SAME_MODEL: (peers, "SupervisionSwathModel", []),
        }
        for name, kind in (("supervision", "SupervisionYolo"), ("SAHI", "SahiYolo")):
            backend = fastest_backend(peers, kind, folder, inputs)
            entries[f"{name}, YOLO26n-obb, {backend}"] = peers, kind, [folder, backend]
        workers = {n: stack.enter_context(Worker(*entry, inputs)) for n, entry in entries.items()}
        for name, worker in workers.items():
            worker.time(A_FEW_FRAMES if "YOLO" in name else EVERY_FRAME)  # warm-up
        rounds = []
        for number in range(options.rounds):
            print(f"round {number + 1} of {options.rounds}", flush=True)
            rounds.append({name: worker.time(EVERY_FRAME) for name, worker in workers.items()})
    by_time = {name: sorted((r[name] for r in rounds), key=lambda f: f["ms"]) for name in workers}
    print_table({name: runs[len(runs) // 2] for name, runs in by_time.items()})
    parts.report(frames)


if __name__ == "__main__":
    main()
