"""The server's log: one event a line, on standard error."""

import json
import logging
import sys
from datetime import datetime, timezone

from swath.server.settings import Settings

_log = logging.getLogger("swath.server")


def event(name: str, level: int = logging.INFO, /, **fields: object) -> None:
    _log.log(level, "%s", name, extra={"fields": fields})


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, timezone.utc)
        head = {
            "time": moment.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
        }
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        if self._as_json:
            return json.dumps(head | fields, default=str)
        # JSON's escapes keep a client's text from starting a line or driving a terminal.
        pairs = (f"{name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return " ".join([*(json.dumps(text)[1:-1] for text in head.values()), *pairs])


def start_logging(settings: Settings) -> None:
    is_text = settings.log_format == "text" or (
        settings.log_format == "auto" and sys.stderr.isatty()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(as_json=not is_text))
    ours = logging.getLogger("swath")
    ours.handlers, logging.root.handlers = [handler], [handler]
    ours.setLevel(settings.log_level.upper())
