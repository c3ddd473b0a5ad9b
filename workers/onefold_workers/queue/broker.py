"""Celery's part: a message names a job, and wakes a free worker to claim what it can of it.

A message that is repeated or late finds nothing to claim, and one that is lost is sent again.
"""

from contextlib import suppress
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis, full_url

TASK = "onefold.work"

# Celery's Redis transport serves the lower number first, from one list for each.
_URGENT, _IN_TURN = 0, 1
# It joins a queue's name to its priority, and so must not occur in the name.
_SEPARATOR = "#"


def celery_app(url: str) -> Any:
    app = Celery("onefold", set_as_current=False)
    app.conf.update(
        broker_url=full_url(url),
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "priority_steps": [_URGENT, _IN_TURN],
            "sep": _SEPARATOR,
            # Leases bring lost work back; Celery's own redelivery would only repeat messages.
            "ack_emulation": False,
            "socket_timeout": 10,
            "socket_connect_timeout": 5,
            "max_retries": 0,
        },
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
    )
    return app


class Broker:
    def __init__(self, url: str, redis: Redis) -> None:
        self._app = celery_app(url)
        self._redis = redis

    def send(self, job: str, profile: str, urgent: bool = False) -> None:
        """A failure is ignored, since the keepers send messages for jobs that are left waiting."""
        with suppress(OperationalError, RedisError):
            priority = _URGENT if urgent else _IN_TURN
            self._app.send_task(TASK, [job], queue=keys.tasks(profile), priority=priority)

    def waiting(self, profile: str) -> int:
        """How many messages the workers of a profile have not yet taken."""
        queue = keys.tasks(profile)
        return int(self._redis.llen(queue) + self._redis.llen(f"{queue}{_SEPARATOR}{_IN_TURN}"))
