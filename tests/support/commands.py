"""The `swath` command, run as a user runs it."""

import json
import subprocess
import sys
import time

SWATH = [sys.executable, "-m", "swath"]


def swath(*arguments, status=0, **options):
    done = subprocess.run([*SWATH, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(*arguments, **options):
    return [json.loads(line) for line in swath(*arguments, "--json", **options).stdout.splitlines()]


def flags(pose):
    return [
        part for name, value in pose.known().items() for part in (f"--{name.split('_')[0]}", value)
    ]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
