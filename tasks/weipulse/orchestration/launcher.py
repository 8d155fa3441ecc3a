"""Run Airflow's server, scheduler and DAG processor: `weipulse up`.

`airflow standalone` will not do: it opens two log servers on every interface, says that it is ready
before it is, and leaves its children running after SIGTERM.
"""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
import psutil
from filelock import FileLock, Timeout

from weipulse.errors import InputError, WeipulseError
from weipulse.orchestration import shared_sqlite
from weipulse.orchestration.airflow_home import ADMIN, DAG_IDS, DATABASE_VARIABLE, AirflowHome
from weipulse.orchestration.processes import (
    ignore_stop_signals,
    last_lines,
    start_module,
    stop_trees,
    survivors,
    write_roll,
)
from weipulse.settings import Settings

_SERVER = "api-server"
_START_SECONDS = 600
# Long enough for a task to kill its YARN application.
_STOP_SECONDS = 20
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Launcher:
    def __init__(self, settings: Settings, host: str) -> None:
        self.home = AirflowHome(settings)
        self._host = host
        self._port = settings.airflow.port
        self._own_host = _LOOPBACK_OF.get(host, host)
        self._roll = self.home.folder / "processes.json"
        self._processes: dict[str, psutil.Popen] = {}

    @property
    def url(self) -> str:
        host = f"[{self._own_host}]" if ":" in self._own_host else self._own_host
        return f"http://{host}:{self._port}"

    @contextmanager
    def running(self) -> Iterator[None]:
        """Enter once the DAGs can be triggered. Leaving stops everything, however it comes."""
        _check_proxy_variables()
        self.home.prepare()
        with self._only_launcher():
            # A launcher that was killed outright has left its components running.
            stop_trees(survivors(self._roll), _STOP_SECONDS)
            self._check_port()
            self.home.password()
            try:
                self._start("db", "migrate")
                if self._processes["db"].wait():
                    raise self._ended("db")
                del self._processes["db"]
                self._start_components()
                yield
            finally:
                # The tidying may follow a crash, with the first request to stop still to come.
                ignore_stop_signals()
                # Tasks report how they ended to the server, so it goes last.
                server = self._processes.pop(_SERVER, None)
                stop_trees(list(self._processes.values()), _STOP_SECONDS)
                stop_trees([server] if server else [], _STOP_SECONDS / 4)

    def watch(self) -> None:
        """Returns only by an exception: a component has ended, or the user has interrupted."""
        while True:
            self._check_alive()
            time.sleep(1)

    @contextmanager
    def _only_launcher(self) -> Iterator[None]:
        try:
            held = FileLock(self.home.folder / "up.lock").acquire(blocking=False)
        except Timeout:
            home = self.home.settings.home
            raise InputError(f"`weipulse up` is already running for {home}.") from None
        with held:
            yield

    def _check_port(self) -> None:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:
            socket.create_server((self._host, self._port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
            raise InputError(
                f"Cannot listen on {self._host} port {self._port}: {cause}. "
                "Choose another with --port or --host."
            ) from None

    def _environment(self) -> dict[str, str]:
        bypass = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        # A machine that is off at night still gets its first run, once the tick has passed.
        grace = min(max(self.home.minutes_since_first_start(), 10), 24 * 60)
        given = self.home.environment()
        on_sqlite = given[DATABASE_VARIABLE].startswith("sqlite")
        return {
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{ADMIN}:admin",
            "AIRFLOW__WEIPULSE__FIRST_RUN_GRACE_MINUTES": str(grace),
            **(shared_sqlite.AIRFLOW_VARIABLES if on_sqlite else {}),
            **given,
            "AIRFLOW__API__HOST": self._host,
            "AIRFLOW__API__PORT": str(self._port),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(self.home.password_file),
            # Tasks talk to the server over HTTP, which must not go by way of the user's proxy.
            "no_proxy": ",".join(filter(None, [bypass, self._own_host])),
        }

    def _log_of(self, name: str) -> Path:
        return self.home.logs / f"{name}.log"

    def _start(self, name: str, *options: str) -> None:
        program = "weipulse.orchestration.api_server" if name == _SERVER else "airflow"
        command = [program, name, *options]
        self._processes[name] = start_module(command, self._environment(), self._log_of(name))
        write_roll(self._roll, self._processes.values())

    def _ended(self, name: str) -> WeipulseError:
        log = self._log_of(name)
        return WeipulseError(f"`airflow {name}` has stopped. {log} ends with:\n{last_lines(log)}")

    def _check_alive(self) -> None:
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise self._ended(name)

    def _start_components(self) -> None:
        started = time.time()
        self._start(_SERVER)
        self._start("dag-processor")
        with httpx.Client(base_url=self.url, trust_env=False, timeout=30) as client:
            # A task that is already due would spend its retries on a server that is not there yet.
            self._wait_until(lambda: self._log_in(client))
            self._start("scheduler", "--skip-serve-logs")
            self._wait_until(lambda: _is_ready(client, started))

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            self._check_alive()
            # The server is not listening yet, or its database is busy.
            with suppress(httpx.HTTPError):
                if condition():
                    return
            time.sleep(0.5)
        raise WeipulseError(f"Airflow was not ready in {_START_SECONDS} s. See {self.home.logs}.")

    def _log_in(self, client: httpx.Client) -> bool:
        login = {"username": ADMIN, "password": self.home.password()}
        token = _answer(client.post("/auth/token", json=login))["access_token"]
        client.headers["Authorization"] = f"Bearer {token}"
        return True


def _is_ready(client: httpx.Client, started: float) -> bool:
    """What the database holds from an earlier start does not count."""
    health = _answer(client.get("/api/v2/monitor/health"))
    dags = {dag["dag_id"]: dag for dag in _answer(client.get("/api/v2/dags"))["dags"]}
    signs_of_life = [
        health["scheduler"]["latest_scheduler_heartbeat"],
        *(dags.get(dag_id, {}).get("last_parsed_time") for dag_id in DAG_IDS),
    ]
    return all(at and datetime.fromisoformat(at).timestamp() > started for at in signs_of_life)


def _check_proxy_variables() -> None:
    """Every task makes such a client, so a variable that httpx cannot read would fail them all."""
    try:
        httpx.Client().close()
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        # The error's own text can quote a proxy's password.
        raise InputError(
            f"Airflow cannot use the proxy variables ({type(error).__name__}). Unset or mend "
            "all_proxy, http_proxy, https_proxy and no_proxy; write ::1 without brackets."
        ) from None


def _answer(response: httpx.Response) -> Any:
    if response.is_client_error:
        raise WeipulseError(f"Airflow answered {response.status_code} at {response.url}.")
    return response.raise_for_status().json()
