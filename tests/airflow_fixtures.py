"""A running `weipulse up`, and a client for its REST API."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import quote

import httpx
import psutil

from weipulse.orchestration.processes import stop_trees

PATIENCE_SECONDS = 600


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(look, what):
    """Call `look` until it gives something true, and give that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (seen := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return seen


class ServedAirflow:
    def __init__(self, home, process, announced):
        self.home = home
        self.process = process
        self.url, self.username, self.password = (
            re.search(rf"{label}: (\S+)", announced)[1] for label in ("ready", "Login", "Password")
        )
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=120)
        login = {"username": self.username, "password": self.password}
        token = self.client.post("/auth/token", json=login).json()["access_token"]
        self.client.headers["Authorization"] = f"Bearer {token}"

    def api(self, path, method="GET", **body):
        response = self.client.request(method, f"/api/v2/{path}", json=body or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def trigger(self, dag_id, **form):
        started = self.api(f"dags/{dag_id}/dagRuns", "POST", logical_date=None, conf=form)
        return ServedRun(self, dag_id, started["dag_run_id"])

    def runs(self, dag_id, run_type):
        listed = self.api(f"dags/{dag_id}/dagRuns?run_type={run_type}&order_by=id")["dag_runs"]
        return [ServedRun(self, dag_id, run["dag_run_id"]) for run in listed]

    def family(self):
        return self.process.children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_SECONDS)


class ServedRun:
    def __init__(self, airflow, dag_id, run_id):
        self.airflow = airflow
        self.dag_id = dag_id
        self.run_id = run_id
        self.path = f"dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"

    def wait(self):
        """The state in which the run ends."""

        def ended():
            state = self.airflow.api(self.path)["state"]
            return state if state in ("success", "failed") else None

        return wait_for(ended, self.path)

    def expect_success(self):
        assert self.wait() == "success", self.log("check_run")

    def task(self, task_id, index=-1):
        listed = self.airflow.api(f"{self.path}/taskInstances?task_id={task_id}")["task_instances"]
        return next((task for task in listed if task["map_index"] == index), {"state": None})

    def wait_for_task(self, task_id, state, index=-1):
        wait_for(lambda: self.task(task_id, index)["state"] == state, f"{task_id} to be {state}")

    def xcom(self, task_id, index=-1, key="return_value"):
        path = f"{self.path}/taskInstances/{task_id}/xcomEntries/{key}?map_index={index}"
        return self.airflow.api(path)["value"]

    def log(self, task_id, index=-1, attempt=1):
        path = f"{self.path}/taskInstances/{task_id}/logs/{attempt}?map_index={index}"
        return self.airflow.client.get(f"/api/v2/{path}").text


@contextmanager
def served_airflow(home, **variables):
    """`weipulse up` on a free port, with these variables added to its environment."""
    command = [sys.executable, "-m", "weipulse", "up", "--home", home, "--port", free_port()]
    process = psutil.Popen(
        list(map(str, command)), env=os.environ | variables, stdout=subprocess.PIPE, text=True
    )
    try:
        announced = ""
        while "Ctrl-C" not in announced:
            line = process.stdout.readline()
            assert line, "`weipulse up` ended before it was ready"
            announced += line
        yield ServedAirflow(home, process, announced)
    finally:
        stop_trees([process], patience=40)
        process.stdout.close()
