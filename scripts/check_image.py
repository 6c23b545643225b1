"""Run an image's steps without a container engine: install, start, check health, detect and stop.

usage: python scripts/check_image.py [cpu|cuda|jetson]

The Dockerfile's paths are moved into a temporary folder, this Python stands in for the base image,
and the server listens on loopback. Steps that need root are left out.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from environment import ROOT


def instructions(target, folder):
    text = re.sub(r"\\\n", "", (ROOT / "Dockerfile").read_text())
    stage = re.search(rf"(?ms)^FROM \S+ AS {target}\n(.*?)^FROM ", text)[1]
    stage = re.sub(r"(?<=[ =\"])/(opt|src|var)", rf"{folder}/\1", stage)
    stage = re.sub(r"--mount=\S+|-[og] 10001", "", stage).replace("0.0.0.0", "127.0.0.1")
    for port in ("50051", "9464"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            stage = stage.replace(port, str(probe.getsockname()[1]))
    return re.findall(r"(?m)^([A-Z]+) (.*)", stage)


def copy_context(folder):
    folder.mkdir()
    for name in re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()):
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, folder)


def check(target, folder):
    copy_context(folder / "src")
    env, lists = {"PATH": os.defpath}, {}
    for word, rest in instructions(target, folder):
        if word == "RUN" and "apt-get" not in rest:
            subprocess.run(rest.replace("python3", sys.executable), shell=True, check=True)
        elif word == "ENV":
            env |= dict(pair.split("=") for pair in shlex.split(rest.replace("$PATH", env["PATH"])))
        elif rest.endswith("]"):
            lists[word] = json.loads(rest[rest.index("[") :])
    shutil.rmtree(folder / "src")
    if not shutil.which("nvidia-smi"):
        env.pop("SWATH_DEVICE", None)

    def run(*command):
        return subprocess.run(command, env=env, cwd=folder, timeout=600).returncode

    if target == "cpu":
        assert (
            run("python", "-c", "import importlib.util as u; exit(bool(u.find_spec('torch')))") == 0
        )
    assert run(*lists["HEALTHCHECK"]) == 1, "it is healthy before it starts"
    with subprocess.Popen([*lists["ENTRYPOINT"], *lists["CMD"]], env=env, cwd=folder) as server:
        try:
            while run(*lists["HEALTHCHECK"]):
                assert server.poll() is None, "it did not start"
                time.sleep(2)
            assert run("swath", "loadtest", "--seconds=2", "--server", env["SWATH_LISTEN"]) == 0
        finally:
            server.terminate()
    assert server.returncode == 0, "it did not stop cleanly"
    assert run("swath", "demo", "--frames=4") == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check(sys.argv[1] if sys.argv[1:] else "cpu", Path(name))
