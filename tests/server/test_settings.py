import pytest

import swath
from swath.server.settings import Settings, read_settings
from tests.support.commands import swath as run_swath


def from_file(tmp_path, content, **variables):
    (tmp_path / "s.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_settings({}, {"SWATH_CONFIG": str(tmp_path / "s.toml")} | variables)


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    (path := tmp_path / "s.toml").write_text("max_calls = 1\nmax_held_mb = 1\ngrace_s = 1")
    read = read_settings(
        {"config": path, "max_calls": 3}, {"SWATH_MAX_CALLS": "2", "SWATH_MAX_HELD_MB": "2"}
    )
    assert (read.max_calls, read.max_held_mb, read.grace_s) == (3, 2, 1)


def test_a_file_from_a_windows_editor_is_read(tmp_path):
    assert from_file(tmp_path, "\ufeff# mine\r\n\r\nMax-Calls = 7\r\n").max_calls == 7


@pytest.mark.parametrize(
    ("content", "variables", "cause"),
    [
        ("max_cals = 1", {}, "max_cals is no setting; did you mean max_calls"),
        ("", {"SWATH_TOKN": "x"}, "SWATH_TOKN is no setting; did you mean SWATH_TOKEN"),
        ("", {"SWATH_PORT": "5000"}, "SWATH_PORT is no setting"),
        ("[server]\nmax_calls = 1", {}, "server is no setting"),
        ("max_calls = 1\nmax-calls = 2", {}, "stands twice"),
        ("max_calls: 1", {}, "not TOML"),
        ("max_calls = 1".encode("utf-16"), {}, "UTF-8"),
        ("max_calls = 0", {}, "max_calls: Input should be greater"),
        ("", {"SWATH_GRACE_S": "nan"}, "grace_s"),
        ("metrics_listen = '9464'", {}, "HOST:PORT"),
        ("client_ca = 'ca.crt'", {}, "needs --tls-cert"),
        ("listen = '0.0.0.0:1'", {}, "needs TLS .* and a credential"),
        ("listen = '[::]:1'", {"SWATH_TOKEN": "x"}, "needs TLS"),
        ("listen = 'drone.local:1'\ntls_cert = 'a'", {}, "needs a credential"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, content, variables, cause):
    with pytest.raises(swath.InputError, match=cause):
        from_file(tmp_path, content, **variables)


def test_protection_or_the_flag_allows_any_address(tmp_path):
    for more in (
        "insecure = true",
        "tls_cert = 'a'\nclient_ca = 'b'",
        "tls_cert = 'a'\ntoken = 'b'",
    ):
        assert from_file(tmp_path, f"listen = '0.0.0.0:1'\n{more}").listen == "0.0.0.0:1"


def test_the_variables_of_a_kubernetes_service_are_passed_over():
    links = {"SWATH_SERVICE_HOST": "10.0.0.1", "SWATH_PODS_SERVICE_PORT_GRPC": "1"}
    links |= {"SWATH_PORT": "tcp://10.0.0.1:443", "SWATH_PORT_443_TCP_PROTO": "tcp"}
    assert read_settings({}, links) == Settings()


def test_a_secret_is_in_no_message(tmp_path):
    with pytest.raises(swath.InputError, match="token") as refusal:
        from_file(tmp_path, "token = 987654321")
    assert "987654321" not in str(refusal.value) + repr(from_file(tmp_path, "token = '987654321'"))


def test_every_setting_but_the_token_is_a_flag():
    shown = run_swath("serve", "--help", env={"COLUMNS": "200"}).stdout
    missing = [n for n in Settings.model_fields if f"--{n.replace('_', '-')} " not in shown]
    assert missing == ["token"]
    assert "--max-calls" in run_swath("serve", "--max-cals", 1, status=2).stderr
