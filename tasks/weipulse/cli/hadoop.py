"""Set up and check the Hadoop engine."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from weipulse.cli.options import Home, Json
from weipulse.cli.output import show

if TYPE_CHECKING:
    from weipulse.engine.hadoop.cluster import Cluster
    from weipulse.settings import Settings

app = typer.Typer()
cluster_app = typer.Typer(help="Run real HDFS and YARN on this machine.", no_args_is_help=True)
app.add_typer(cluster_app, name="cluster")


def _open(home: Home) -> tuple["Settings", "Cluster"]:
    from weipulse.engine.hadoop.cluster import Cluster
    from weipulse.engine.hadoop.installation import CLUSTER_FOLDER
    from weipulse.settings import load_settings

    settings = load_settings(home)
    return settings, Cluster(settings.home.resolve() / CLUSTER_FOLDER)


@cluster_app.command()
def up(
    workers: Annotated[int | None, typer.Option(min=1, max=16)] = None,
    tasks_per_worker: Annotated[int | None, typer.Option(min=1)] = None,
    port: Annotated[int | None, typer.Option(min=1024, max=65000)] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Start the home's cluster on loopback. The first time, fetch Hadoop and build pydoop."""
    settings, cluster = _open(home)
    cluster.up(workers, port, tasks_per_worker, settings.hadoop.container_memory_mb)
    show(cluster.status(), as_json=as_json)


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
