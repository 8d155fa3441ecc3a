import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import typer
import yaml

from tests.engine.hadoop.support import eventually
from tests.support import CHECKOUT, require
from weipulse.cli import app
from weipulse.engine.hadoop.cluster import Cluster
from weipulse.engine.hadoop.cluster.plan import Port, free_first_port

DOCKERFILE = (CHECKOUT / "docker" / "Dockerfile").read_text()


def compose_config(password):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    present = shutil.which(program[0])
    require(present and not subprocess.call([*program, "version"]), "needs Docker Compose")
    environment = {"PATH": os.environ["PATH"], "POSTGRES_PASSWORD": password}
    command = [*program, "--file", CHECKOUT / "docker" / "compose.yaml", "config"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config("chosen")
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_nothing_starts_without_a_password():
    done = compose_config("")
    assert done.returncode
    assert "POSTGRES_PASSWORD" in done.stderr


def test_every_service_is_checked_keeps_its_data_and_is_not_root(services):
    assert set(services) == {"airflow", "postgres", "master", "worker"}
    image_user = re.findall(r"^USER (\S+)", DOCKERFILE, re.M)[-1]
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["volumes"]
        assert service.get("user", image_user if "build" in service else "root") != "root"


def test_only_airflow_is_published_and_only_on_loopback(services):
    assert [name for name, service in services.items() if "ports" in service] == ["airflow"]
    assert all("127.0.0.1" in str(port) for port in services["airflow"]["ports"])


def test_the_image_installs_only_packages_that_ci_does():
    installed = re.search(r"--no-install-recommends \\\n(.*?)\\", DOCKERFILE)[1].split()
    in_ci = re.search(r"packages=\((.*?)\)", (CHECKOUT / ".ci" / "run").read_text(), re.S)[1]
    assert set(installed) - set(in_ci.split()) <= {"procps"}


def test_the_services_commands_are_ones_that_weipulse_takes(services):
    lines = [" ".join(service.get("command", [])) for service in services.values()]
    calls = re.findall(r"weipulse ((?:cluster|up) [^&\\]*)", " && ".join([*lines, DOCKERFILE]))
    assert len(calls) == 5
    for call in calls:
        command, words = typer.main.get_command(app), shlex.split(call)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("weipulse", words)


@pytest.mark.drill
@pytest.mark.hadoop
def test_a_master_and_two_workers_started_as_in_compose_run_a_job(hadoop_cluster, tmp_path):
    port = free_first_port()
    environment = {name: value for name, value in os.environ.items() if "HADOOP" not in name}

    def weipulse(*words, home):
        command = [sys.executable, "-m", "weipulse", *words, "--home", tmp_path / home]
        return subprocess.Popen(command, env=environment)

    def node(role):
        return weipulse("cluster", "node", role, "--master=127.0.0.1", f"--port={port}", home=role)

    def ask(offset, path):
        return httpx.get(f"http://127.0.0.1:{port + offset}/{path}", trust_env=False).json()

    def workers_known():
        try:
            yarn = ask(Port.RESOURCEMANAGER_WEB, "ws/v1/cluster/metrics")["clusterMetrics"]
            hdfs = ask(Port.NAMENODE_WEB, "jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")
            return min(yarn["activeNodes"], hdfs["beans"][0]["NumLiveDataNodes"])
        except (httpx.HTTPError, ValueError, LookupError):
            return 0

    with ExitStack() as stack:
        for role in ("master", "worker", "worker"):
            stack.callback(stack.enter_context(node(role)).terminate)
        assert node("client").wait() == 0
        eventually(lambda: workers_known() == 2)
        assert weipulse("doctor", "--engine=hadoop", home="client").wait() == 0
    assert not any(Cluster(tmp_path / role / "cluster").is_running for role in ("master", "worker"))
