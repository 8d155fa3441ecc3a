"""Set up the Hadoop engine, and check an installation."""

import os
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from weipulse.cli.options import Engine, Home, Json
from weipulse.cli.output import show

if TYPE_CHECKING:
    from weipulse.engine.hadoop.cluster import Cluster
    from weipulse.settings import Settings

app = typer.Typer()
cluster_app = typer.Typer(help="Run real HDFS and YARN on this machine.", no_args_is_help=True)
app.add_typer(cluster_app, name="cluster")


class Role(StrEnum):
    MASTER = "master"
    WORKER = "worker"
    CLIENT = "client"


@app.command()
def doctor(engine: Engine = None, home: Home = None, as_json: Json = False) -> None:
    """Check the set-up, and say how to mend what fails."""
    from weipulse.doctor import examine

    findings = []
    for finding in examine(home, engine):
        findings.append(finding)
        if not as_json:
            detail = finding.detail.replace("\n", "\n" + " " * 19)
            print(f"{finding.outcome:<8} {finding.check:<9} {detail}", flush=True)
    healthy = all(finding.outcome == "ok" for finding in findings)
    if as_json:
        show({"healthy": healthy, "checks": [found._asdict() for found in findings]}, as_json=True)
    raise typer.Exit(0 if healthy else 1)


@app.command("install-pydoop")
def install_pydoop(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Build it again, as after a change of Java or Hadoop.")
    ] = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Install pydoop for your own Hadoop (HADOOP_HOME)."""
    from weipulse.engine.hadoop import pydoop_build
    from weipulse.engine.hadoop.installation import find_installation
    from weipulse.settings import load_settings

    hadoop = find_installation(load_settings(home).home)
    installed = pydoop_build.install_pydoop(hadoop, rebuild)
    facts = {"pydoop": pydoop_build.VERSION, "hadoop": hadoop.home, "already_there": not installed}
    show(facts, as_json=as_json)


@cluster_app.command()
def up(
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="DataNodes, each with a NodeManager.")
    ] = None,
    tasks_per_worker: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="By the number of cores if unset.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1024, max=65000, metavar="N", help="The first port; a free one if unset."),
    ] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Start the home's cluster on loopback. The first time, fetch Hadoop and build pydoop."""
    settings, cluster = _open(home)
    cluster.up(workers, port, tasks_per_worker, settings.hadoop.container_memory_mb)
    notes = []
    if settings.engine != "hadoop":
        notes.append("To run jobs on it: export WEIPULSE_ENGINE=hadoop")
    conf = os.environ.get("HADOOP_CONF_DIR")
    if (conf or os.environ.get("HADOOP_HOME")) and conf != str(cluster.installation.conf):
        notes.append("Jobs go to the Hadoop that HADOOP_HOME or HADOOP_CONF_DIR names: unset both.")
    show(cluster.status(), as_json=as_json, notes=notes)


@cluster_app.command()
def down(home: Home = None, as_json: Json = False) -> None:
    """Stop the home's cluster. Its data is kept."""
    cluster = _open(home)[1]
    cluster.down()
    show(cluster.status(), as_json=as_json)


@cluster_app.command()
def status(home: Home = None, as_json: Json = False) -> None:
    """Say whether the home's cluster runs, and where."""
    show(_open(home)[1].status(), as_json=as_json)


@cluster_app.command()
def node(
    role: Annotated[Role, typer.Argument(help="A client only writes its settings, and ends.")],
    master: Annotated[str, typer.Option(metavar="HOST", help="The master's host name.")],
    port: Annotated[
        int, typer.Option(min=1024, max=65000, metavar="N", help="The cluster's first port.")
    ] = 8020,
    tasks_per_worker: Annotated[
        int, typer.Option(min=1, metavar="N", help="Tasks that a worker runs at once.")
    ] = 2,
    home: Home = None,
) -> None:
    """Be one part of a cluster of containers.

    It has no login: whoever can reach it can run code on it. Use it only on a private network.
    """
    from weipulse.engine.hadoop.cluster import node as this_node
    from weipulse.engine.hadoop.cluster.plan import Plan

    settings, cluster = _open(home)
    memory_mb = settings.hadoop.container_memory_mb
    # The number of workers is not known here; two stand for "keep two copies of each block".
    this_node.join(cluster, Plan(port, 2, tasks_per_worker, memory_mb, master))
    if role is Role.MASTER:
        this_node.serve_master(cluster)
    elif role is Role.WORKER:
        this_node.serve_worker(cluster)


def _open(home: Home) -> tuple["Settings", "Cluster"]:
    from weipulse.engine.hadoop.cluster import Cluster
    from weipulse.engine.hadoop.installation import CLUSTER_FOLDER
    from weipulse.settings import load_settings

    settings = load_settings(home)
    return settings, Cluster(settings.home.resolve() / CLUSTER_FOLDER)
