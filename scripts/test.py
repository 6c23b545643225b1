"""Set up `.venv-dev` and run the tests. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, environment

python = environment(".venv-dev", "--editable", ".[train]", "--group", "dev")
sys.exit(subprocess.call([python, "-m", "pytest", *sys.argv[1:]], cwd=ROOT))
