"""TensorRT as far as it goes with no GPU: real builds, and the real bindings' signatures."""

import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from swath.errors import ModelError
from swath.gpu.load import in_half, input_shapes
from swath.model.file import FLOAT_MODEL, read_model
from swath_export.quantise import quantise
from swath_export.samples import sample_tiles

SOURCES = sorted((Path(__file__).parents[2] / "service/swath/gpu").glob("tensorrt_*.py"))
BINDINGS = Path(sys.prefix, "tensorrt-bindings")
"""`scripts/test.py` puts each version's bindings in a folder here; no two can be installed."""


@pytest.fixture
def build_plan(monkeypatch):
    """swath's builder on TensorRT for RTX, which has the same API and builds with no GPU."""
    if not find_spec("tensorrt_rtx_bindings"):
        pytest.skip("TensorRT for RTX is not installed; it exists for x86-64 Linux and Windows")
    import tensorrt_rtx_libs  # noqa: F401, I001  (loads the libraries that the bindings need)
    import tensorrt_rtx_bindings

    monkeypatch.setitem(sys.modules, "tensorrt", tensorrt_rtx_bindings)
    sys.modules.pop("swath.gpu.tensorrt_build", None)
    from swath.gpu.tensorrt_build import build_plan

    yield build_plan
    del sys.modules["swath.gpu.tensorrt_build"]


@pytest.mark.parametrize(
    ("name", "precision"),
    [*(("default", p) for p in ("fp32", "fp16", "int8")), ("thermal", "fp16")],
)
def test_the_shipped_models_parse_and_build(build_plan, name, precision):
    model = read_model(name, in_float=True)
    if precision == "fp16":
        model = in_half(model)
    elif precision == "int8":
        model = quantise(model, sample_tiles([], None, 2, seed=0), for_gpu=True)
    assert len(build_plan(model.graph, input_shapes(model, shares_memory=True))) > 1e6


def test_a_graph_that_tensorrt_cannot_parse_says_why(build_plan):
    proto = read_model(FLOAT_MODEL).proto()
    proto.graph.node[5].op_type = "NoSuchOperator"
    with pytest.raises(ModelError, match="cannot parse"):
        build_plan(proto.SerializeToString(), [(1, 64, 64, 3)])


def write_stubs(bindings, folder):
    """Import the real bindings over empty libraries, and write their signatures as type stubs."""
    module = bindings / "tensorrt_bindings/tensorrt.so"
    listing = subprocess.check_output(["readelf", "-Wd", "--dyn-syms", module], text=True)
    symbols = re.findall(r"GLOBAL DEFAULT +UND ((?:create|get|init)[A-Z]\w+)$", listing, re.M)
    source = "".join(f"int {name}() {{ return 0; }}" for name in symbols)
    for library in re.findall(r"\[(libnv\S+)\]", listing):
        command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / library]
        subprocess.run(command, input=source, text=True, check=True)
    shutil.copy(module, folder)
    env = os.environ | {"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": str(folder)}
    stubgen = "from mypy.stubgen import main; main(['-m', 'tensorrt', '-o', 'stubs'])"
    subprocess.run([sys.executable, "-c", stubgen], cwd=folder, env=env, check=True)
    stub = folder / "stubs/tensorrt.pyi"
    text = stub.read_text().replace("tensorrt.tensorrt.", "")
    # pybind11 allows a required argument after an optional one, and Python does not.
    text = re.sub(r"(?m)^ *def .*= \.\.\., \w+(: [^,=]+)?[,)].*$", "", text)
    text = re.sub(r"(?m)^bool: .*$", "", text)  # a data type that hides Python's own
    stub.write_text(f"# mypy: ignore-errors\n{text}\n__version__: str\n")


@pytest.mark.parametrize("version", ["10", "11"])
def test_every_call_fits_the_real_bindings(tmp_path, version):
    if not ((BINDINGS / version).is_dir() and shutil.which("gcc") and platform.system() == "Linux"):
        pytest.skip(f"needs gcc, and TensorRT's bindings in {BINDINGS}")
    write_stubs(BINDINGS / version, tmp_path)
    control = tmp_path / "control.py"
    control.write_text(
        "import tensorrt as trt\n"
        "def wrong(context: trt.IExecutionContext) -> None:\n"
        "    context.execute_async_v9(0)\n"
        "    context.set_tensor_address('name')\n"
    )
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent"]
    command += [
        "--no-site-packages",
        "--ignore-missing-imports",
        "--disable-error-code=override",
        *SOURCES,
        control,
    ]
    env = os.environ | {"MYPYPATH": str(tmp_path / "stubs")}
    report = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    errors = [line for line in report.splitlines() if ": error:" in line]
    assert [line.split(":")[0] for line in errors] == ["control.py"] * 2, report
