"""One JSON object per line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

from onefold_workers.errors import UnavailableError

_logger = logging.getLogger("onefold")


def log(event: str, level: int = logging.INFO, **facts: object) -> None:
    _logger.log(level, event, extra={"facts": facts})


def describe(error: BaseException) -> dict[str, object]:
    """An error's type and place. Only an outage's message is given: others may quote a record."""
    frames = traceback.extract_tb(error.__traceback__)
    facts: dict[str, object] = {
        "error": type(error).__name__,
        "trace": [f"{f.filename}:{f.lineno}" for f in frames],
    }
    return {**facts, "reason": str(error)} if isinstance(error, UnavailableError) else facts


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "event": record.getMessage().strip().partition("\n")[0],
            **getattr(record, "facts", {"logger": record.name}),
        }
        if record.exc_info and record.exc_info[1]:
            line |= describe(record.exc_info[1])
        return json.dumps(line)


def log_as_json(**_: object) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)
