"""Serves the page from this process alone, with no Redis and no workers."""

import secrets
import sys
import tempfile
import time
from pathlib import Path

import click

from onefold.spec import JobSpec
from onefold_api import listening
from onefold_api.app import create_app
from onefold_api.home import make_home
from onefold_api.review.cache import ResultCache
from onefold_api.review.local import LocalQueue
from onefold_workers.store import FolderStore


def run_review(spec: JobSpec | None, host: str, port: int, home: Path, max_upload: int) -> None:
    """Uploads and results go when this ends. Only the answers stay, in `home`."""
    with listening.until_stopped() as stack:
        token = listening.chosen_token(lambda: secrets.token_hex(24))
        listener = stack.enter_context(listening.listen(host, port))
        scratch = tempfile.TemporaryDirectory(prefix="onefold-", ignore_cleanup_errors=True)
        queue = LocalQueue(Path(stack.enter_context(scratch)))
        stack.callback(queue.close)
        opened = {"job": queue.open(spec)} if spec else {}
        make_home(home)
        (answers := FolderStore(home / "store")).create()
        results = ResultCache(queue, sys.maxsize, answers)
        stack.enter_context(
            listening.serving(create_app(queue, token, max_upload, results), listener)
        )
        link = listening.page_link(listening.url_of(host, listener), token=token, **opened)
        click.echo(f"Open {link}", err=True)
        click.echo(f"Answers are kept in {home}. Download any result before Ctrl-C.", err=True)
        while True:
            time.sleep(0.2)
