"""Clocks, memory and tables. A part prints its tables, and everything else to standard error."""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

SWATH = [sys.executable, "-m", "swath"]


def once_ms(call):
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def in_turns_ms(*calls, seconds=1.0):
    """Return each call's median. After a warm-up they take turns, so noise hits all alike."""
    round_ms = sum(map(once_ms, calls))
    rounds = min(
        100, max(1 if round_ms > 4000 else 3, round(seconds * len(calls) * 1000 / round_ms))
    )
    times = [[once_ms(call) for call in calls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def peak_mb(pid="self"):
    """Return the most memory that a running process has held, on Linux."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def run_swath(*arguments):
    """Return a command's seconds, its peak megabytes, and what it said."""
    start, command = time.perf_counter(), [*SWATH, *map(str, arguments)]
    # A child's own count would start at this process's size, so a small one stands between.
    go = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=1)"
    )
    go += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", go, *command], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stdout) * 1024 / 1e6, done.stderr


def shown(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 20 or isinstance(value, int) else f"{value:.1f}"


def table(header, rows):
    print(f"| {' | '.join(header)} |\n| --- |{' ---: |' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(line := f"| {' | '.join(map(shown, row))} |", flush=True)
        if not os.isatty(1):
            print(line, file=sys.stderr)
    print()
