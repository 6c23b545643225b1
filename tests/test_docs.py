"""The manual's examples and commands run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

from swath.cli import app
from swath.model.file import FLOAT_MODEL
from swath.server.process import server_process
from swath.server.settings import Settings
from tests.support import datasets
from tests.support.commands import swath
from tests.support.images import save, write_video
from tests.support.servers import TOKEN, certificates

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CANNOT_RUN = re.compile(r"rtsp://|\.engine|CODrone/|DOTA/|MAR20/|types\.onnx|end2end|their")
"""A feed, a GPU, a full data set or another project's file."""
SHORTER = {
    "demo": "--frames 2",
    "loadtest": "--seconds 1 --fps 2 --p99 2000",
    "train": "--steps 3 --set batch=4 --set crop=96",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    parts = (part for line in lines for part in line.split(" && "))
    return [words for part in parts if (words := shlex.split(part, comments=True))]


@pytest.fixture
def folder(tmp_path, car_park):
    """The files that the manual speaks of."""
    (tmp_path / "photos").mkdir()
    for name in ("frame.jpg", "photos/a.jpg"):
        (tmp_path / name).write_bytes(save(car_park, "JPEG"))
    for name in ("flight.mp4", "DJI_0001.MP4"):
        write_video(tmp_path / name, [car_park] * 10, codec="libx264")
    entry = "[focal_len: 24.00] [latitude: 46.8] [longitude: -92.0] [rel_alt: 45.0 abs_alt: 300.0]"
    (tmp_path / "DJI_0001.SRT").write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{entry}\n")
    heading = "time(millisecond),gimbal_heading(degrees),gimbal_pitch(degrees)"
    (tmp_path / "airdata.csv").write_text(f"{heading}\n0,20,-80\n1000,20,-80\n")
    (tmp_path / "token").write_text(TOKEN)
    files = certificates(tmp_path)
    for old in (files.tls_crt, files.tls_key):
        old.rename(old.with_stem("server"))
    datasets.dota(tmp_path / "my-labels")
    return tmp_path


@pytest.mark.parametrize("code", [c for p in PAGES for c in blocks(p, "python")], ids=lambda _: "")
def test_each_python_example_runs(folder, server, code):
    command = [sys.executable, "-c", code.replace("127.0.0.1:50051", server.address)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout


def check_flags(name, arguments):
    if name == "serve":
        flags = {word[2:].replace("-", "_") for word in arguments if word.startswith("--")}
        assert flags <= Settings.model_fields.keys()
    else:
        typer.main.get_command(app).commands[name].make_context(name, arguments)


def provide_models(arguments, folder):
    if "best.onnx" in arguments and not (folder / "best.onnx").exists():
        shutil.copy(folder / "my-labels/val/images/P0005.png", folder)
        export = json.dumps({"best": ["yolo26n-obb.yaml", {"dynamic": True}]})
        command = [sys.executable, ROOT / "tests/support/ultralytics_exports.py", folder, export]
        subprocess.run(command, check=True, capture_output=True)
    if arguments[:1] == ["mine.onnx"]:
        shutil.copy(FLOAT_MODEL, folder / "mine.onnx")


@pytest.mark.skipif(not find_spec("ultralytics"), reason="needs the whole of `.venv-dev`")
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_each_pages_commands_run_in_their_order(page, folder, server, monkeypatch):
    monkeypatch.chdir(folder)
    address = server.address
    with ExitStack() as stack:
        for program, *words in commands(page):
            if Path(program).name == "grpcurl" and shutil.which("grpcurl"):
                words = [word.replace("127.0.0.1:50051", address) for word in words]
                subprocess.run([program, *words], check=True)
            if Path(program).name != "swath":
                continue
            name, *arguments = words
            check_flags(name, list(arguments))
            if CANNOT_RUN.search(" ".join(arguments)):
                continue
            provide_models(arguments, folder)
            if name == "serve":  # on loopback, whatever the page says
                own = server_process(*arguments, "--listen", "127.0.0.1:0")
                address = stack.enter_context(own).address
            else:
                arguments = [re.sub(r"^\S+:50051$", address, word) for word in arguments]
                done = swath(
                    name, *arguments, *SHORTER.get(name, "").split(), stdin=subprocess.DEVNULL
                )
                assert done.stdout
                assert "no positions" not in done.stderr or "photos/" in arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_names_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
