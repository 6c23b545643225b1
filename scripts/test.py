"""Set up `.venv-dev` and run the tests. Arguments go to pytest.

With `--runtime` first, it sets up a light environment for this Python, without torch, and runs the
tests that need no training or export.
"""

import os
import platform
import shutil
import subprocess
import sys

from environment import ROOT, environment

TENSORRT_BINDINGS = {"10": "10.3.0", "11": "11.4.0.106"}


def add_oracles(python):
    pip = [python, "-m", "pip", "install", "--quiet", "--no-deps"]
    # With their dependencies, these would put a second OpenCV over the headless one.
    subprocess.run([*pip, "ultralytics==8.4.190"], check=True)
    if shutil.which("g++"):  # DOTA's own scorer, an oracle for ours, is built from source
        subprocess.run([*pip, "dotadevkit==1.3.0"], check=True)
    if (platform.system(), platform.machine()) == ("Linux", "x86_64") and sys.version_info < (
        3,
        13,
    ):
        for major, version in TENSORRT_BINDINGS.items():
            if not (target := python.parents[1] / "tensorrt-bindings" / major).exists():
                bindings = f"tensorrt-cu12-bindings=={version}"
                subprocess.run([*pip, "--target", target, bindings], check=True)
    if (npm := shutil.which("npm")) and not (node := python.parents[1] / "node").exists():
        packages = "@grpc/grpc-js", "@grpc/proto-loader"
        subprocess.run(
            [npm, "install", "--silent", "--no-audit", "--prefix", node, *packages], check=True
        )


arguments = sys.argv[1:]
if arguments[:1] == ["--runtime"]:
    name = f".venv-{sys.version_info.major}.{sys.version_info.minor}"
    python, arguments = environment(name, "--editable", ".[eval]", "--group", "test"), arguments[1:]
else:
    add_oracles(python := environment(".venv-dev", "--editable", ".[train]", "--group", "dev"))
workers = "--numprocesses", str(min(os.cpu_count() or 1, 4)), "--dist", "loadfile"
sys.exit(subprocess.call([python, "-m", "pytest", *workers, *arguments], cwd=ROOT))
