"""Set up `.venv-dev` and run the tests. Arguments go to pytest.

With `--runtime` first, it sets up a light environment for this Python, without torch, and runs the
tests that need no training or export.
"""

import os
import subprocess
import sys

from environment import ROOT, dev_environment, environment

arguments = sys.argv[1:]
if arguments[:1] == ["--runtime"]:
    name = f".venv-{sys.version_info.major}.{sys.version_info.minor}"
    python, arguments = environment(name, "--editable", ".[eval]", "--group", "test"), arguments[1:]
else:
    python = dev_environment()
workers = (
    "--numprocesses",
    str(min(os.cpu_count() or 1, 4)),
    "--dist",
    "loadfile",
    "--no-loadscope-reorder",
)
env = {
    "OMP_NUM_THREADS": "1"
} | os.environ  # torch's threads would spin on the other workers' cores
sys.exit(subprocess.call([python, "-m", "pytest", *workers, *arguments], cwd=ROOT, env=env))
