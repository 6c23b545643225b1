"""A real Prometheus, with the project's configuration, against a real server."""

import json
import shutil
from urllib.parse import urlencode

import pytest
import yaml

import swath
from swath.server.process import server_process
from tests.support.commands import eventually
from tests.support.servers import ROOT, fetch, free_port, metrics, needs, running

MONITORING = ROOT / "deploy/monitoring"


@pytest.fixture(scope="module")
def watched():
    probes = f"127.0.0.1:{free_port()}"
    with (
        server_process("--metrics-listen", probes) as server,
        swath.Client(server.address) as client,
    ):
        yield client, probes


def test_frames_are_counted_by_their_end_and_no_request_adds_a_series(watched, car_park):
    client, probes = watched
    before = metrics(probes)
    list(client.stream(map(swath.Frame, [car_park, b"junk", car_park])))
    with pytest.raises(swath.InputError):
        client.detect(car_park, classes=["anything" * 5000])
    after = metrics(probes)
    grown = {name: after[name] - before[name] for name in after}
    assert after.keys() == before.keys()
    assert grown["swath_frames_total result"] == grown["swath_frame_seconds_count"] == 2
    assert (grown["swath_frames_total invalid"], grown["swath_frames_total cancelled"]) == (2, 0)
    assert 0 < grown["swath_stage_seconds_total infer"] < grown["swath_frame_seconds_sum"]


@needs("prometheus")
def test_every_query_of_the_dashboard_and_the_alerts_finds_its_series(watched, tmp_path, car_park):
    (client, probes), port = watched, free_port()
    config = (MONITORING / "prometheus.yml").read_text().replace("swath:9464", probes)
    (tmp_path / "prometheus.yml").write_text(config.replace("10s", "500ms"))
    shutil.copy(MONITORING / "alerts.yml", tmp_path)
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [t["expr"].replace("$__rate_interval", "1m") for p in panels for t in p["targets"]]
    rules = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
    queries += [rule["expr"].rsplit(maxsplit=2)[0] for rule in rules]  # less their thresholds

    def api(path, **fields):
        return json.loads(fetch(f"http://127.0.0.1:{port}/api/v1/{path}?{urlencode(fields)}"))[
            "data"
        ]

    def values(query):
        return [each["value"][1] for each in api("query", query=query)["result"]]

    def all_answer():
        client.detect(car_park[:64, :64])
        return all(values(query) and "NaN" not in values(query) for query in queries)

    command = "prometheus", f"--web.listen-address=127.0.0.1:{port}", "--log.level=error"
    with running(*command, port=port, cwd=tmp_path):
        eventually(lambda: is_up(port))
        eventually(all_answer, 40)
        loaded = api("rules")["groups"][0]["rules"]
    assert [(r["name"], r["state"]) for r in loaded] == [(r["alert"], "inactive") for r in rules]


def is_up(port):
    try:
        return bool(fetch(f"http://127.0.0.1:{port}/-/ready"))
    except OSError:
        return False
