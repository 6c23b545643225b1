"""Virtual environments in the checkout, set up with nothing but Python."""

import os
import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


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
