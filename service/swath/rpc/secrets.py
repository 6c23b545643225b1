"""Tokens, keys and certificates. No message here ever quotes one."""

import re
import ssl
from pathlib import Path

from swath.errors import InputError


def bearer(token: str | None, token_file: Path | None) -> str | None:
    """Return the `authorization` header's value, if there is a token."""
    if token_file:
        token = token_file.read_text("utf-8-sig", "replace")
    if token is None:
        return None
    if not re.fullmatch(r"[!-~]{1,4096}", token.strip()):
        raise InputError(f"{token_file or 'the token'}: a token is one word of printable ASCII")
    return f"Bearer {token.strip()}"


def read_identity(cert: Path | None, key: Path | None) -> tuple[bytes, bytes] | None:
    """Return a key and its certificate chain. gRPC would only say that it cannot connect."""
    if not cert and not key:
        return None
    if not cert or not key:
        raise InputError("a certificate and its key are given together")
    pair = key.read_bytes(), cert.read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError as error:
        raise InputError(f"{cert} and {key} are no PEM certificate and its plain key") from error
    return pair


def read_authority(path: Path | None) -> bytes | None:
    if not path:
        return None
    content = path.read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError as error:
        raise InputError(f"{path} holds no PEM certificate") from error
    return content
