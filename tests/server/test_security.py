"""TLS and tokens, from swath's client, grpcurl and Node."""

import json
import os
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import swath
from swath import Credentials
from swath.server.process import server_process
from swath.v1 import swath_pb2 as pb
from swath.v1.swath_pb2_grpc import SwathStub
from tests.support.commands import json_lines
from tests.support.commands import swath as run_swath
from tests.support.images import save
from tests.support.servers import ROOT, TOKEN, certificates, needs

NODE_MODULES = Path(sys.prefix, "node/node_modules")


@pytest.fixture(scope="module")
def files(tmp_path_factory, car_park):
    files = certificates(folder := tmp_path_factory.mktemp("secrets"))
    files.token, files.image, files.log = folder / "token", folder / "a.jpg", folder / "log"
    files.token.write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    files.image.write_bytes(save(car_park, "JPEG"))
    files.tls = "--tls-cert", files.tls_crt, "--tls-key", files.tls_key
    return files


@pytest.fixture(scope="module")
def guarded(files):
    options = *files.tls, "--token-file", files.token, "--log-level", "debug"
    with files.log.open("w") as log, server_process(*options, log=log) as server:
        yield SimpleNamespace(address=server.address, **vars(files))
    text = files.log.read_text()
    assert "ready" in text
    assert TOKEN not in text
    assert "wrong-one" not in text


def detect(address, image, **credentials):
    with swath.Client(address, credentials=Credentials(**credentials)) as client:
        (answer,) = client.stream([swath.Frame(image)])
        assert len(client.detect(image).detections) == len(answer.result.detections)
    return len(answer.result.detections)


def test_the_token_and_the_authority_give_detections(guarded):
    assert detect(guarded.address, guarded.image, token=TOKEN, ca=guarded.ca_crt) > 10
    where = "detect", guarded.image, "--server", guarded.address, "--ca", guarded.ca_crt
    assert json_lines(*where, "--token-file", guarded.token)[0]["detections"]
    assert json_lines(*where, env=os.environ | {"SWATH_TOKEN": TOKEN})[0]["detections"]
    assert "token is missing or wrong" in run_swath(*where, status=1).stderr


@pytest.mark.parametrize("header", [None, "Bearer wrong-one", f"Bearer {TOKEN[:-1]}", TOKEN])
def test_without_the_token_only_health_answers(guarded, header):
    metadata = [("authorization", header)] if header else []
    tls = grpc.ssl_channel_credentials(guarded.ca_crt.read_bytes())
    methods = pb.DESCRIPTOR.services_by_name["Swath"].methods_by_name
    names = [f"/swath.v1.Swath/{name}" for name in methods]
    request = pb.DetectRequest(frame={"encoded": guarded.image.read_bytes()}).SerializeToString()
    with grpc.secure_channel(guarded.address, tls) as channel:
        for name in (*names, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"):
            with pytest.raises(grpc.RpcError) as refusal:
                next(channel.stream_stream(name)(iter([request]), metadata=metadata))
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == answer.SERVING


def test_a_client_without_tls_or_with_another_authority_gets_nothing(guarded):
    for more, hint in (({}, "--ca"), ({"ca": guarded.other_ca_crt}, "certificate")):
        with pytest.raises(swath.ServerError, match=hint):
            detect(guarded.address, guarded.image, token=TOKEN, **more)


def test_client_certificates_are_checked(files):
    with server_process(*files.tls, "--client-ca", files.ca_crt) as server:
        ours = {"cert": files.client_crt, "key": files.client_key}
        assert detect(server.address, files.image, ca=files.ca_crt, **ours) > 10
        for other in ({}, {"cert": files.stranger_crt, "key": files.stranger_key}):
            with pytest.raises(swath.ServerError):
                detect(server.address, files.image, ca=files.ca_crt, **other)


def test_a_token_never_leaves_the_machine_in_the_clear():
    with pytest.raises(swath.InputError, match="in the clear"):
        swath.Client("192.0.2.1:50051", credentials=Credentials(TOKEN))
    assert TOKEN not in repr(Credentials(TOKEN))


def test_unusable_secrets_stop_the_server_at_its_start(files, tmp_path):
    (tmp_path / "empty").touch()
    for options, variables, cause in [
        (("--token-file", tmp_path / "empty"), {}, "a token is one word"),
        ((), {"SWATH_TOKEN": ""}, "a token is one word"),
        ((*files.tls[:3], files.client_key), {}, "no PEM certificate and its plain key"),
        (files.tls[:2], {}, "given together"),
        ((*files.tls, "--client-ca", files.token), {}, "holds no PEM certificate"),
    ]:
        command = "serve", "--listen", "127.0.0.1:0", *options
        said = run_swath(*command, status=1, env=os.environ | variables, timeout=60).stderr
        assert cause in said
        assert TOKEN not in said


def test_a_path_or_url_in_a_request_is_never_opened(server, files):
    with grpc.insecure_channel(server.address) as channel:
        for name in (str(files.image), files.image.as_uri()):
            packets = [{"codec": name}, {"codec": "h264", "data": name.encode()}]
            frames = [{"encoded": name.encode()}, *({"packet": packet} for packet in packets)]
            answers = SwathStub(channel).Stream(pb.StreamRequest(frame=frame) for frame in frames)
            assert [answer.error.code for answer in answers] == [3, 3, 3]


def assert_only_the_token_works(run):
    done = run(TOKEN)
    assert done.returncode == 0, done.stderr
    for token in ("wrong-one", ""):
        refused = run(token)
        assert (refused.stdout, refused.returncode != 0) == ("", True)
        assert "unauthenticated" in refused.stderr.lower()
    return done.stdout


@needs("grpcurl")
@pytest.mark.parametrize(
    "source", [(), ("-import-path", "protos", "-proto", "swath/v1/swath.proto")]
)
def test_grpcurl_gets_detections_by_reflection_or_from_the_proto(guarded, source):
    request = json.dumps({"frame": {"encoded": b64encode(guarded.image.read_bytes()).decode()}})

    def run(token):
        command = ["grpcurl", "-cacert", guarded.ca_crt, *source, "-d", "@"]
        command += ["-H", f"authorization: Bearer {token}"] * bool(token)
        command += [guarded.address, "swath.v1.Swath/Detect"]
        return subprocess.run(command, input=request, capture_output=True, text=True, cwd=ROOT)

    assert len(json.loads(assert_only_the_token_works(run))["result"]["detections"]["scores"]) > 10


@pytest.mark.skipif(not NODE_MODULES.is_dir(), reason="npm has not installed grpc-js")
def test_the_node_client_gets_the_python_clients_boxes(guarded, detector):
    def run(token):
        command = ["node", ROOT / "examples/detect.js", guarded.address, guarded.image]
        command[2] = command[2].replace("127.0.0.1", "localhost")  # Node checks only names
        env = os.environ | {"SWATH_TOKEN": token, "NODE_PATH": str(NODE_MODULES)}
        return subprocess.run([*command, guarded.ca_crt], capture_output=True, text=True, env=env)

    lines = [json.loads(line) for line in assert_only_the_token_works(run).splitlines()]
    expected = detector.detect(guarded.image).detections
    assert [line["box"] for line in lines] == expected.boxes.tolist()
    assert [line["label"] for line in lines] == expected.labels.tolist()
