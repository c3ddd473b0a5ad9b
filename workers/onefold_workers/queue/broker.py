"""Celery's part: a message names a job, and wakes a free worker to claim what it can of it.

A message that is repeated or late finds nothing to claim, and one that is lost is sent again.
"""

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from onefold_workers.queue import keys
from onefold_workers.queue.connection import SOCKET_OPTIONS, Redis, connection_options, tls_options

TASK = "onefold.work"

# Celery's Redis transport serves the lower number first, from one list for each.
_URGENT, _IN_TURN = 0, 1
# It joins a queue's name to its priority, and so must not occur in the name.
_SEPARATOR = "#"


class _App(Celery):  # type: ignore[misc]
    """Celery's environment variables would win over its settings, but are another program's."""

    backend_cls = "disabled"

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self.conf.onefold_broker, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self.conf.onefold_broker, **options)


def celery_app(url: str) -> Any:
    options = connection_options(url)
    settings = {
        "onefold_broker": _plain_url(options),
        "broker_use_ssl": tls_options(options),
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "broker_transport_options": {
            **{name: options[name] for name in SOCKET_OPTIONS},
            "global_keyprefix": keys.PREFIX,
            "priority_steps": [_URGENT, _IN_TURN],
            "sep": _SEPARATOR,
            # Leases bring lost work back; Celery's own redelivery would only repeat messages.
            "ack_emulation": False,
            "max_retries": 0,
        },
        "accept_content": ["json"],
        "task_ignore_result": True,
        "task_publish_retry": False,
    }
    # Left out, each of these would be taken from the environment.
    own = {"loader": "app", "fixups": [], "config_source": settings}
    return _App("onefold", set_as_current=False, **own)


def queue_name(profile: str) -> str:
    """Celery's queue for the workers of one profile."""
    return f"tasks:{profile}"


def _plain_url(options: dict[str, Any]) -> str:
    login = ":".join(quote(options[part] or "", safe="") for part in ("username", "password"))
    host = f"[{options['host']}]" if ":" in options["host"] else options["host"]
    return f"redis://{login}@{host}:{options['port']}/{options['db']}"


class Broker:
    def __init__(self, url: str, redis: Redis) -> None:
        self._app = celery_app(url)
        self._redis = redis

    def send(self, job: str, profile: str, urgent: bool = False) -> None:
        """A failure is ignored, since the workers send messages for jobs that are left waiting."""
        with suppress(OperationalError, RedisError):
            priority = _URGENT if urgent else _IN_TURN
            self._app.send_task(TASK, [job], queue=queue_name(profile), priority=priority)

    def waiting(self, profile: str) -> int:
        """How many messages the workers of a profile have not yet taken."""
        queue = keys.PREFIX + queue_name(profile)
        return int(self._redis.llen(queue) + self._redis.llen(f"{queue}{_SEPARATOR}{_IN_TURN}"))
