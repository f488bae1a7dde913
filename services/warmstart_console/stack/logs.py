"""Logs as JSON lines on standard error. They never hold a key, a rating or a request."""

import asyncio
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
    for library in "asyncio", "uvicorn.error":
        logging.getLogger(library).addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """A call that was given up during an outage has been reported once, without a traceback."""
    error = record.exc_info[1] if record.exc_info else None
    abandoned = type(error).__module__.startswith("aiokafka")
    return not abandoned and not isinstance(error, asyncio.CancelledError)
