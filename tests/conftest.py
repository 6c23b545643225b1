from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

import swath
from swath.demo.flight import render_flight
from swath.model.file import read_model
from swath.server.process import server_process
from tests.support.images import save

settings.register_profile("swath", derandomize=True, deadline=None, database=None)
settings.load_profile("swath")
if not find_spec("torch"):  # as after `scripts/test.py --runtime`
    collect_ignore = ["export", "gpu", "models", "model/test_ultralytics.py"]


def pytest_collection_modifyitems(items):
    """Start the longest files first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_recipes.py", "test_docs.py"))


def pytest_addoption(parser):
    parser.addoption("--soak-seconds", type=float, default=6, help="how long the soak test runs")


def real_data(name):
    path = Path(__file__).parents[2] / "shared" / "data" / name
    if not path.is_dir():
        pytest.skip(f"the real {name} files are not at {path}")
    return path


@pytest.fixture(scope="session")
def aerial():
    return real_data("aerial")


@pytest.fixture(scope="session")
def telemetry():
    return real_data("telemetry")


@pytest.fixture(scope="session")
def card():
    return read_model().card


@pytest.fixture(scope="session")
def detector():
    with swath.Detector() as detector:
        yield detector


@pytest.fixture(scope="session")
def server():
    with server_process() as server:
        yield server


@pytest.fixture
def client(server):
    with swath.Client(server.address) as client:
        yield client


@pytest.fixture(params=["detector", "client"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def raw_frame():
    """A rendered 4K frame with vehicles in it."""
    return next(render_flight(swath.Pose(yaw_deg=20, lat=46.8, lon=-92.0)))


@pytest.fixture(scope="session")
def frame(raw_frame):
    return replace(raw_frame, image=save(raw_frame.image, "JPEG", quality=90))


@pytest.fixture(scope="session")
def car_park(raw_frame):
    """A small image with cars in it."""
    return raw_frame.image[300:1260:2, 1600:2880:2].copy()
