"""`weipulse up`, `weipulse run` and `weipulse install-dags`."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from weipulse.cli import options

app = typer.Typer()


@app.command()
def up(
    port: Annotated[
        int | None, typer.Option(help="8080 unless the settings say otherwise.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 opens it to other machines.")
    ] = "127.0.0.1",
    home: options.Home = None,
) -> None:
    """Run Airflow and the results page, until Ctrl-C."""
    from weipulse.orchestration.airflow_home import ADMIN
    from weipulse.orchestration.launcher import Launcher
    from weipulse.orchestration.processes import interrupted_once
    from weipulse.settings import load_settings

    launcher = Launcher(load_settings(home, airflow={"port": port}), host)
    print("Starting Airflow. This takes about half a minute.", file=sys.stderr)
    with interrupted_once(), suppress(KeyboardInterrupt), launcher.running():
        print(f"Airflow is ready: {launcher.url}")
        print(f"Login: {ADMIN}")
        print(f"Password: {launcher.home.password()}")
        print(f"Logs are in {launcher.home.logs}. Press Ctrl-C to stop.", flush=True)
        launcher.watch()
    print("Airflow has stopped.", file=sys.stderr)


@app.command()
def run(
    dag: Annotated[str, typer.Argument(help="weibo_daily, weblog_daily or topics_train.")],
    day: Annotated[
        str | None, typer.Option("--day", metavar="DAY", help="The last day; yesterday if unset.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(metavar="DAYS", help="How many days to analyse.")
    ] = None,
    group: options.GroupName = None,
    top: Annotated[int | None, typer.Option(help="How many users a ranking holds.")] = None,
    k: Annotated[int | None, typer.Option("--k", help="How many examples vote on a topic.")] = None,
    site: options.SiteName = None,
    support: Annotated[float | None, typer.Option(help="Minimum support, such as 0.01.")] = None,
    confidence: Annotated[
        float | None, typer.Option(help="Minimum confidence, such as 0.5.")
    ] = None,
    corpus: Annotated[Path | None, typer.Option(help="Labelled posts to train on.")] = None,
    method: Annotated[
        str | None, typer.Option(metavar="learned|classic|bayes", help="The kind of classifier.")
    ] = None,
    engine: options.Engine = None,
    home: options.Home = None,
    as_json: options.Json = False,
    out: options.Out = None,
) -> None:
    """Run one DAG through Airflow, with no server. The flags are the fields of its form."""
    from weipulse.cli.run_results import show_outcome
    from weipulse.orchestration.local_run import run_dags
    from weipulse.orchestration.processes import interrupted_once
    from weipulse.settings import load_settings
    from weipulse.window import parse_day

    settings = load_settings(home, engine=engine)
    fields = {
        "day": day and str(parse_day(day)),
        "window": window,
        "group": group,
        "top": top,
        "k": k,
        "site": site,
        "support": support,
        "confidence": confidence,
        "corpus": corpus and os.path.abspath(corpus.expanduser()),
        "method": method and method.lower(),
    }
    form = {name: value for name, value in fields.items() if value is not None}
    with interrupted_once():
        [outcome] = run_dags(settings, [(dag, form)], check=False)
    if outcome.reports or not outcome.error:
        show_outcome(settings, outcome, as_json=as_json, out=out)
    if outcome.error:
        raise outcome.error


@app.command()
def install_dags(
    dags_folder: Annotated[Path, typer.Argument(help="Your Airflow's folder of DAGs.")],
    plugins_folder: Annotated[Path, typer.Argument(help="Your Airflow's folder of plugins.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite files of the same names.")
    ] = False,
    home: options.Home = None,
) -> None:
    """Copy the DAGs and the plugin into your own Airflow."""
    from weipulse.orchestration.airflow_home import dag_variables
    from weipulse.orchestration.install import install
    from weipulse.settings import load_settings

    variables = dag_variables(load_settings(home))
    for path in install(dags_folder, plugins_folder, replace=replace):
        print(f"Installed {path}")
    print("\nInstall weipulse for every part of Airflow, give each these variables, and restart:")
    for name, value in variables.items():
        print(f"export {name}={shlex.quote(value)}")
