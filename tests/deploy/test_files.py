"""The deployment files, each through its real validator."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

from swath.server.settings import read_settings
from tests.support.commands import eventually
from tests.support.servers import ROOT, TOKEN, certificates, free_port, needs, running

DEPLOY = ROOT / "deploy"


def check(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@needs(hadolint := str(Path(sys.executable).with_name("hadolint")))
def test_the_dockerfile():
    assert check(hadolint, ROOT / "Dockerfile").stdout == ""


@needs("docker-compose")
def test_compose_publishes_on_loopback_alone_and_mounts_files_that_exist():
    env = os.environ | {"SWATH_TOKEN": TOKEN, "GRAFANA_PASSWORD": TOKEN}
    command = "docker-compose", "-f", "compose.yaml", "-f", "gpu.yaml", "config", "--format=json"
    services = json.loads(check(*command, cwd=DEPLOY / "compose", env=env).stdout)["services"]
    assert {p["host_ip"] for each in services.values() for p in each["ports"]} == {"127.0.0.1"}
    mounts = [
        v["source"] for each in services.values() for v in each["volumes"] if v["type"] == "bind"
    ]
    assert len(mounts) == sum(Path(source).is_file() for source in mounts) == 5
    assert read_settings({"listen": "0.0.0.0:1"}, services["swath"]["environment"]).token


@needs("systemd-analyze")
def test_the_systemd_unit_and_its_settings(tmp_path):
    unit = (DEPLOY / "systemd/swath.service").read_text().replace("/opt/swath", sys.prefix)
    (tmp_path / "swath.service").write_text(unit)
    assert (
        "swath.service" not in check("systemd-analyze", "verify", tmp_path / "swath.service").stderr
    )
    assert read_settings({"config": DEPLOY / "systemd/swath.toml"}, {}).backend == "tensorrt"


@needs("haproxy")
def test_the_proxys_configuration(tmp_path):
    env = {"PROXY_LISTEN": ":8443", "PROXY_CERT": str(certificates(tmp_path).tls_crt)}
    env |= {"PROXY_PODS": "localhost:50051"}
    done = check("haproxy", "-c", "-f", DEPLOY / "kubernetes/haproxy.cfg", env=os.environ | env)
    assert "WARNING" not in done.stderr


@needs("etcd", "kube-apiserver", "kubectl")
def test_a_real_api_server_takes_the_manifests_under_its_strictest_policy(tmp_path):
    files, (store, peer, port) = certificates(tmp_path), (free_port() for _ in range(3))
    (tmp_path / "tokens").write_text(f"{TOKEN},admin,1\n")
    etcd = ["etcd", f"--listen-peer-urls=http://127.0.0.1:{peer}"]
    etcd += [f"--{kind}-client-urls=http://127.0.0.1:{store}" for kind in ("listen", "advertise")]
    flags = {
        "etcd-servers": f"http://127.0.0.1:{store}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": files.tls_crt,
        "tls-private-key-file": files.tls_key,
        "token-auth-file": "tokens",
        "service-account-issuer": "test",
        "service-account-key-file": files.client_key,
        "service-account-signing-key-file": files.client_key,
    }
    api = ["kube-apiserver", *(f"--{name}={value}" for name, value in flags.items())]
    kubectl = ["kubectl", f"--server=https://127.0.0.1:{port}", f"--token={TOKEN}"]
    kubectl += [f"--certificate-authority={files.ca_crt}", "--warnings-as-errors"]
    here = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}}
    quiet = here | {"stderr": subprocess.DEVNULL}
    label = [
        *kubectl,
        "label",
        "namespace",
        "default",
        "pod-security.kubernetes.io/warn=restricted",
    ]
    with running(*etcd, port=store, **quiet), running(*api, port=port, **quiet):
        eventually(lambda: subprocess.run(label, **quiet).returncode == 0, 90)
        apply = "apply", "--dry-run=server", "--validate=strict", "-k", DEPLOY / "kubernetes"
        items = yaml.safe_load(check(*kubectl, *apply, "-o", "yaml", **here).stdout)["items"]
    named = {(item["kind"], item["metadata"]["name"]): item for item in items}
    (container,) = named["Deployment", "swath"]["spec"]["template"]["spec"]["containers"]
    variables = {each["name"]: each["value"] for each in container["env"]}
    assert read_settings({"listen": "0.0.0.0:1"}, variables).token_file
    assert container["resources"]["limits"]["nvidia.com/gpu"] == "1"
