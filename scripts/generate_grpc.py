"""Write the gRPC code from `protos/` into `service/`, or into the folder given."""

import subprocess
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[1]
out = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else root / "service"
outputs = [f"--{kind}_out={out}" for kind in ("python", "pyi", "grpc_python")]
command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, "swath/v1/swath.proto"]
sys.exit(subprocess.call(command, cwd=root / "protos"))
