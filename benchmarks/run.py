"""Install swath and, apart from it, the peers; measure; and write the figures into the docs.

usage: python benchmarks/run.py DATA [PART...]

DATA is the folder of the default recipe's images. Each part is a script here that prints tables,
which replace the text between that part's markers in docs/benchmarks.md.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from environment import ROOT, dev_environment, environment

PAGE = ROOT / "docs/benchmarks.md"
PARTS = re.findall(r"<!-- (\w+) -->", PAGE.read_text("utf-8"))

if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir() or not set(sys.argv[2:]) <= set(PARTS):
    sys.exit(f"{__doc__}\nThe parts are {', '.join(PARTS)}.")
python = dev_environment()
environment(".venv-peers", "--requirement", "benchmarks/peers.txt", "--editable", ".")
for part in sys.argv[2:] or PARTS:
    print(f"measuring {part}", flush=True)
    command = [python, ROOT / f"benchmarks/{part}.py", Path(sys.argv[1]).resolve()]
    env = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    print(tables := subprocess.check_output(command, env=env, encoding="utf-8"))
    head, rest = PAGE.read_text("utf-8").split(f"<!-- {part} -->\n")
    tail = rest[rest.index(f"<!-- /{part} -->") :]
    PAGE.write_text(f"{head}<!-- {part} -->\n{tables}{tail}", "utf-8")
