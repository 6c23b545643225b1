"""Holds one contender in a process of its own, and times a round for each line of input."""

import json
import os
import resource
import sys
import time
import warnings

import contenders
from workload import mixed_frames

report = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)  # the peers write logs to standard output
kind, arguments, inputs = json.loads(sys.argv[1])
contender, frames = getattr(contenders, kind)(*arguments), mixed_frames(inputs)
warnings.simplefilter("ignore")

for line in sys.stdin:
    chosen = frames[:: int(line)]
    contender.stages_ms.clear()
    start = time.perf_counter()
    outcomes = contender.run(chosen)
    total_ms = (time.perf_counter() - start) * 1000
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    figures = {
        "ms": total_ms / len(chosen),
        "megapixels": sum(pixels for *_, pixels in outcomes) / len(chosen) / 1e6,
        "boxes": sum(len(scores) for _, scores, _ in outcomes) / len(chosen),
        "shares": {name: ms / total_ms for name, ms in contender.stages_ms.items()},
        "peak_mb": peak * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }
    print(json.dumps(figures), file=report)
