"""Airflow's command line, with an API server that cannot lock itself out of SQLite.

Airflow commits the audit entry of a user's request on the server's event loop. If another request
holds SQLite's one write lock, the loop waits for that request, which needs the loop to finish.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any

from airflow.__main__ import main
from airflow.api_fastapi.logging import decorators

_action_logging = decorators.action_logging


def _action_logging_off_the_loop(event: str | None = None) -> Callable[..., Awaitable[None]]:
    log_action = _action_logging(event)

    @wraps(log_action)
    async def log_then_commit(*, session: Any, **others: Any) -> None:
        await log_action(session=SimpleNamespace(add=session.add, commit=lambda: None), **others)
        # Not on the server's own few threads, of which the lock's holder needs one too.
        await asyncio.to_thread(session.commit)

    return log_then_commit


# At import, so that it is also in force in any further worker that the server spawns.
decorators.action_logging = _action_logging_off_the_loop

if __name__ == "__main__":
    main()
