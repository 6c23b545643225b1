import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_generated_grpc_code_is_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate_grpc.py", tmp_path], check=True)
    generated = list((tmp_path / "swath/v1").iterdir())
    assert len(generated) == 3
    for path in generated:
        assert path.read_text() == (ROOT / "service/swath/v1" / path.name).read_text()


def test_help_imports_nothing_heavy():
    code = "import sys, swath.cli; print(sorted({'numpy', 'grpc', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
