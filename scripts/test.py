"""Set up `.venv-dev` and run the tests. Arguments go to pytest."""

import platform
import shutil
import subprocess
import sys

from environment import ROOT, environment

TENSORRT_BINDINGS = {"10": "10.3.0", "11": "11.4.0.106"}

python = environment(".venv-dev", "--editable", ".[train]", "--group", "dev")
pip = [python, "-m", "pip", "install", "--quiet", "--no-deps"]
# With their dependencies, these would put a second OpenCV over the headless one.
subprocess.run([*pip, "ultralytics==8.4.190"], check=True)
if shutil.which("g++"):  # DOTA's own scorer, an oracle for ours, is built from source
    subprocess.run([*pip, "dotadevkit==1.3.0"], check=True)
if (platform.system(), platform.machine()) == ("Linux", "x86_64") and sys.version_info < (3, 13):
    for major, version in TENSORRT_BINDINGS.items():
        if not (target := python.parents[1] / "tensorrt-bindings" / major).exists():
            subprocess.run(
                [*pip, "--target", target, f"tensorrt-cu12-bindings=={version}"], check=True
            )
sys.exit(subprocess.call([python, "-m", "pytest", *sys.argv[1:]], cwd=ROOT))
