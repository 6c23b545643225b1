"""Run the GPU tests and the GPU benchmark from the checkout, offline, installing nothing lasting.

usage: python scripts/gpu_check.py [4K_JPEG...]
       python scripts/gpu_check.py --fetch PYTHON_VERSION PLATFORM    (beforehand, with a network)

The machine needs torch, torchvision, onnx, OpenCV and Numba. `--fetch 3.12 x86_64` puts the few
other wheels in `.wheels/`, which this installs into a temporary folder.
"""

import os
import subprocess
import sys
import tempfile

from environment import ROOT

WHEELS = ROOT / ".wheels"
WITH_DEPENDENCIES = [
    "pydantic",
    "prometheus-client",
    "grpcio-health-checking",
    "grpcio-reflection",
    "pytest-timeout",
    "hypothesis",
    "typer",
]
ALONE = [
    "simplejpeg",
    "pymap3d",
    "shapely",
    "supervision==0.34.4",
    "defusedxml",
    "pydeprecate<0.17",
]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def fetch(python_version, machine):
    target = [f"--python-version={python_version}", "--only-binary=:all:", f"--dest={WHEELS}"]
    target += [f"--platform=manylinux{kind}_{machine}" for kind in ("2014", "_2_27", "_2_28")]
    subprocess.run([*PIP, "download", *target, *WITH_DEPENDENCIES], check=True)
    subprocess.run([*PIP, "download", *target, "--no-deps", *ALONE], check=True)


def check(images):
    with tempfile.TemporaryDirectory() as extra:
        if wheels := sorted(WHEELS.glob("*.whl")):
            subprocess.run(
                [*PIP, "install", "--no-index", "--no-deps", f"--target={extra}", *wheels],
                check=True,
            )
        paths = [extra, *(str(ROOT / part) for part in ("service", "models", "export"))]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        tests = ["-m", "pytest", "-q", "tests/gpu/test_device_path.py", "-k", "cuda"]
        commands = [tests, [ROOT / "benchmarks/gpu.py", *map(os.path.abspath, images)]]
        return max(subprocess.call([sys.executable, *c], cwd=ROOT, env=env) != 0 for c in commands)


if __name__ == "__main__":
    sys.exit(fetch(*sys.argv[2:]) if sys.argv[1:2] == ["--fetch"] else int(check(sys.argv[1:])))
