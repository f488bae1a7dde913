"""Logs as JSON lines on standard error. They never hold a key, a rating or a request."""

import json
import logging
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for own in "warmstart_console", "warmstart_trainer":
        logging.getLogger(own).setLevel(logging.INFO)
    # It reports each retry of a failure that the workers report once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
