"""The server's settings. A flag overrides a `SWATH_` variable, which overrides the config file."""

import difflib
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from swath.errors import InputError
from swath.rpc.address import DEFAULT_ADDRESS, is_loopback, split_address

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_PREFIX = "SWATH_"
_SERVICE_LINK = re.compile(r"SWATH\w*_(SERVICE_(HOST|PORT\w*)=.*|PORT_\d+_\w+=.*|PORT=\w+://.*)")
"""Kubernetes sets these in every pod of a namespace that has a Service named swath."""


def _setting(default: Any, metavar: str | None, description: str, **limits: Any) -> Any:
    return Field(default, title=metavar, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    config: Path | None = _setting(None, "FILE", "A TOML file of these settings.")
    listen: str = _setting(DEFAULT_ADDRESS, "HOST:PORT", "Port 0 takes a free one.")
    model: Path | None = _setting(None, "FILE", "An ONNX model, or thermal, or default.")
    classifier: Path | None = _setting(None, "FILE", "A second stage that names each box's type.")
    backend: str = _setting("auto", "NAME", "auto, tensorrt, onnxruntime, torch or openvino.")
    device: str | None = _setting(None, "NAME", "cpu, cuda, or a GPU by number: cuda:1.")
    gsd: float | None = _setting(None, "M", "Target metres a pixel, in place of the card's.")
    cache_dir: Path | None = _setting(None, "DIR", "For TensorRT engines; else ~/.cache/swath.")

    max_message_mb: int = _setting(256, "MB", "The largest request.", ge=1, le=2047)
    max_held_mb: int = _setting(160, "MB", "Requests read and not yet done, in all.", ge=1)
    max_calls: int = _setting(256, "N", "Streams and calls open at once.", ge=1)
    grace_s: float = _setting(5, "S", "How long streams go on after SIGTERM.", ge=0, le=86_400)

    tls_cert: Path | None = _setting(None, "FILE", "The server's PEM certificate chain.")
    tls_key: Path | None = _setting(None, "FILE", "Its key.")
    client_ca: Path | None = _setting(None, "FILE", "Ask clients for a certificate signed by this.")
    token_file: Path | None = _setting(None, "FILE", "Holds the bearer token; or set SWATH_TOKEN.")
    token: SecretStr | None = None
    """It has no description, and so no flag: every user of a machine can see a command line."""
    insecure: bool = _setting(False, None, "Listen beyond loopback without TLS and a credential.")

    metrics_listen: str | None = _setting(None, "HOST:PORT", "Serve /metrics and /ready over HTTP.")
    log_level: Literal["debug", "info", "warning", "error"] = _setting("info", None, "The least.")
    log_format: Literal["auto", "json", "text"] = _setting(
        "auto", None, "auto: text on a terminal."
    )


def _refuse_unknown(names: Iterable[str], known: list[str], place: object) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]}?" if close else "see swath serve --help"
            raise InputError(f"{place}: {name} is no setting; {hint}")


def _from_variables(variables: Mapping[str, str]) -> dict[str, str]:
    fields = {_PREFIX + name.upper(): name for name in Settings.model_fields}
    ours = {
        name: value
        for name, value in variables.items()
        if name.startswith(_PREFIX) and not _SERVICE_LINK.fullmatch(f"{name}={value}")
    }
    _refuse_unknown(ours, list(fields), "the environment")
    # An empty token is refused later. Taking it as unset would leave the server open.
    return {fields[n]: value for n, value in ours.items() if value or fields[n] == "token"}


def _from_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    values = {name.lower().replace("-", "_"): value for name, value in table.items()}
    _refuse_unknown(values, [name for name in Settings.model_fields if name != "config"], path)
    if len(values) < len(table):
        raise InputError(f"{path}: a setting stands twice, in two spellings")
    return values


def _check_protection(settings: Settings) -> None:
    if settings.client_ca and not settings.tls_cert:
        raise InputError("--client-ca needs --tls-cert and --tls-key")
    has_credential = settings.token or settings.token_file or settings.client_ca
    if not (is_loopback(settings.listen) or settings.insecure):
        lacks = [] if settings.tls_cert else ["TLS (--tls-cert and --tls-key)"]
        lacks += [] if has_credential else ["a credential (--token-file or --client-ca)"]
        if lacks:
            raise InputError(
                f"listening on {settings.listen} needs {' and '.join(lacks)}; "
                "on a network that you trust, --insecure does without"
            )


def read_settings(flags: Mapping[str, Any], variables: Mapping[str, str]) -> Settings:
    """`flags` holds only those that were given."""
    values = _from_variables(variables) | dict(flags)
    if "config" in values:
        values = _from_file(Path(values["config"])) | values
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:  # its own text quotes the values, which may be secret
        problems = (f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors())
        raise InputError("; ".join(problems)) from None
    if settings.metrics_listen:
        split_address(settings.metrics_listen)
    _check_protection(settings)
    return settings
