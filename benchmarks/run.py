"""Install swath and, apart from it, the peers; then time them side by side.

usage: python benchmarks/run.py FOLDER_OR_4K_JPEG...
"""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from environment import ROOT, environment

plain = environment(".venv", ".")
peers = environment(".venv-peers", "--requirement", "benchmarks/peers.txt", ".")
sys.exit(subprocess.call([plain, ROOT / "benchmarks/compare.py", "--peers", peers, *sys.argv[1:]]))
