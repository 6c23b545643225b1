"""Virtual environments in the checkout, set up with nothing but Python."""

import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TENSORRT_BINDINGS = {"10": "10.3.0", "11": "11.4.0.106"}


def environment(name: str, *requirements: str) -> Path:
    """Create the environment if need be, `pip install` into it, and return its Python."""
    python = ROOT / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(ROOT / name, with_pip=True, symlinks=os.name != "nt")
    print(f"installing into {name}", flush=True)
    for arguments in (["pip>=25.1"], requirements):  # older ones know no dependency groups
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *arguments], cwd=ROOT, check=True
        )
    return python


def dev_environment() -> Path:
    """Set up `.venv-dev`, with the oracles that the tests hold swath against."""
    python = environment(".venv-dev", "--editable", ".[train]", "--group", "dev")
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
    return python
