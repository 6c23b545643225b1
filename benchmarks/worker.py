"""One contender in a process of its own, which answers each line of input with a line of JSON."""

import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import contenders
from measure import peak_mb
from workload import mixed_frames

import swath

PEERS = Path(__file__).parents[1] / ".venv-peers/bin/python"


class Worker(subprocess.Popen):
    def __init__(self, kind, *arguments, **options):
        python = sys.executable if kind in ("Swath", "Floor") else PEERS
        command = [python, __file__, json.dumps([kind, arguments, options])]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, **request):
        print(json.dumps(request), file=self.stdin, flush=True)
        return json.loads(self.stdout.readline() or sys.exit(f"a contender failed: {self.args[2]}"))


def answer(contender, frames):
    contender.stages_ms.clear()
    start = time.perf_counter()
    outcomes = contender.run(frames)
    total_ms = (time.perf_counter() - start) * 1000
    return {
        "ms": total_ms / len(frames),
        "megapixels": sum(pixels for *_, pixels in outcomes) / len(frames) / 1e6,
        "found": [(points.tolist(), scores.tolist()) for points, scores, _ in outcomes],
        "shares": {name: ms / total_ms for name, ms in contender.stages_ms.items()},
        "peak_mb": peak_mb(),
    }


def main(kind, arguments, options):
    report = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # the peers write logs to standard output
    contender, mixed = getattr(contenders, kind)(*arguments, **options), None
    warnings.simplefilter("ignore")
    for request in map(json.loads, sys.stdin):
        if "files" in request:
            frames = [
                (Path(path).read_bytes(), swath.Pose(**pose)) for path, pose in request["files"]
            ]
        else:
            frames = (mixed := mixed or mixed_frames([request["data"]]))[:: request["stride"]]
        print(json.dumps(answer(contender, frames)), file=report)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
