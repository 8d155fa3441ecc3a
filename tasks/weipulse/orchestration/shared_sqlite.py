"""Let Airflow's components share one SQLite database: a writer waits for its turn.

Airflow makes each run of a backfill under a savepoint, reading before it writes. Python begins no
transaction for a savepoint, so SQLite commits each run alone, and refuses at once if anyone wrote
since the read. Airflow then deletes the earlier runs, and the scheduler that held them crashes.
"""

import sqlite3
from typing import Any, Self


class _Cursor(sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        if sql.startswith("SAVEPOINT") and not self.connection.in_transaction:
            super().execute("BEGIN IMMEDIATE")
        return super().execute(sql, parameters)


class _Connection(sqlite3.Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)


# A backfill holds the database while it is made: a few seconds for each year of runs.
_WAIT_SECONDS = 120
CONNECT_ARGUMENTS = {"factory": _Connection, "timeout": _WAIT_SECONDS}

AIRFLOW_VARIABLES = {
    "AIRFLOW__DATABASE__SQL_ALCHEMY_CONNECT_ARGS": f"{__name__}.CONNECT_ARGUMENTS",
    "AIRFLOW__DATABASE__SQL_ALCHEMY_CONNECT_ARGS_ASYNC": f"{__name__}.CONNECT_ARGUMENTS",
    # The server takes connections on its event loop, where waiting for one stops every request.
    "AIRFLOW__DATABASE__SQL_ALCHEMY_MAX_OVERFLOW": "-1",
    # A task that stopped waiting would send its result again, and fail for having sent it twice.
    "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": str(_WAIT_SECONDS),
}
