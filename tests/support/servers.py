"""Servers, proxies and other real programs on loopback."""

import os
import re
import shutil
import socket
import subprocess
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families

from swath.server.process import server_process
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub
from tests.support.commands import eventually

ROOT = Path(__file__).parents[2]
TOKEN = "t0ken-that-must-stay-secret"


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fetch(url, data=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, data, timeout=10) as response:
        return response.read().decode()


def metrics(address):
    """Return each sample, under its name and the values of its labels."""
    families = text_string_to_metric_families(fetch(f"http://{address}/metrics"))
    return {" ".join([s.name, *s.labels.values()]): s.value for f in families for s in f.samples}


def status(address):
    with grpc.insecure_channel(address) as channel:
        return SwathStub(channel).GetStatus(pb.GetStatusRequest())


def wait_until_idle(address):
    def is_idle():
        now = status(address)
        queues = now.frames_in_flight, now.frames_waiting, now.sheets_queued
        return not any((now.streams_open, now.bytes_held, *queues))

    eventually(is_idle)


@contextmanager
def running(*command, port, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            eventually(lambda: listens(port) or process.poll() is not None, 60)
            assert process.poll() is None, f"{command[0]} did not start"
            yield process
        finally:
            process.kill()


def certificates(folder):
    """Write an authority, the server's and a client's certificates, and a stranger's."""
    import trustme

    ours, theirs, files = trustme.CA(), trustme.CA(), SimpleNamespace()
    issued = {"tls": ours, "client": ours, "stranger": theirs}
    blobs = {"ca.crt": ours.cert_pem, "other_ca.crt": theirs.cert_pem}
    for name, authority in issued.items():
        leaf = authority.issue_cert("127.0.0.1", "localhost")
        blobs |= {f"{name}.crt": leaf.cert_chain_pems[0], f"{name}.key": leaf.private_key_pem}
    for name, blob in blobs.items():
        blob.write_to_path(folder / name)
        setattr(files, name.replace(".", "_"), folder / name)
    return files


class Replicas(ExitStack):
    """Servers behind the HAProxy of the Kubernetes manifests, listed in place of its DNS name."""

    def __init__(self, folder, launchers=((), ())):
        super().__init__()
        self._folder, self._launchers, self.servers = folder, launchers, {}
        self._ports = [(free_port(), free_port()) for _ in launchers]
        self.files, self.address = certificates(folder), f"127.0.0.1:{free_port()}"

    def start(self, number):
        port, probes = (f"127.0.0.1:{port}" for port in self._ports[number])
        options = "--listen", port, "--metrics-listen", probes, "--grace-s", 0
        started = server_process(*options, launcher=self._launchers[number])
        self.servers[number] = self.enter_context(started)

    def start_proxy(self):
        pods = [
            f"    server pod{number} 127.0.0.1:{port} port {probes}"
            for number, (port, probes) in enumerate(self._ports)
        ]
        config = (ROOT / "deploy/kubernetes/haproxy.cfg").read_text()
        config, count = re.subn(r"(?m)^ +server-template .*", "\n".join(pods), config)
        assert count == 1
        (path := self._folder / "haproxy.cfg").write_text(config)
        env = os.environ | {"PROXY_LISTEN": self.address, "PROXY_CERT": str(self.files.tls_crt)}
        port = int(self.address.split(":")[1])
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.enter_context(running("haproxy", "-db", "-f", path, port=port, env=env, **quiet))

    def busy(self):
        """Return the number of the one that holds a stream."""
        (number,) = (n for n, each in self.servers.items() if status(each.address).streams_open)
        return number
