"""A container's health check: exits with 0 if the server on `SWATH_METRICS_LISTEN` is ready."""

import http.client
import os
import sys

from swath.rpc.address import split_address

if __name__ == "__main__":
    host, port = split_address(os.environ["SWATH_METRICS_LISTEN"])
    host = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
    connection = http.client.HTTPConnection(f"{host}:{port}", timeout=5)
    try:
        connection.request("GET", "/ready")
        sys.exit(connection.getresponse().status != http.HTTPStatus.OK)
    except OSError as error:
        sys.exit(f"{host}:{port}: {error}")
