"""`weipulse init` and `weipulse demo`."""

from pathlib import Path
from typing import Annotated

import typer

from weipulse.cli.options import Engine, Home

app = typer.Typer()


@app.command()
def demo(
    home: Annotated[
        Path, typer.Option(metavar="FOLDER", help="A folder for the demo alone.")
    ] = Path("weipulse-demo"),
    engine: Engine = None,
) -> None:
    """Run all three DAGs through Airflow on generated data."""
    from weipulse.cli.run_results import show_outcome
    from weipulse.demo.run import run_demo

    print("Running three DAGs through Airflow. Every user, post and visit here is generated.\n")
    settings, outcomes, report = run_demo(home, engine)
    for outcome in outcomes:
        show_outcome(settings, outcome)
        print()
    print(f"The whole report: {report}")
    print(f"To see it inside Airflow: weipulse up --home {settings.home}")


@app.command()
def init(home: Home = None) -> None:
    """Make a home, with a commented settings file."""
    from weipulse.settings import SETTINGS_FILE, load_settings
    from weipulse.settings.reference import as_settings_file

    folder = load_settings(home).home
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    path = folder / SETTINGS_FILE
    if path.exists():
        print(f"{path} is already there, and is valid. It was left as it is.")
        return
    path.write_text(as_settings_file(), encoding="utf-8")
    print(
        f"Wrote {path}. Next:\n"
        f"  Weibo exports   put them in {folder / 'inbox'}, or: weipulse import weibo PATH\n"
        "  Weibo crawl     set [groups.main] seeds and WEIPULSE_COOKIE, then: weipulse crawl\n"
        "  Web logs        set logs under [sites.main], or: weipulse import logs PATH\n"
        "  Daily runs      weipulse up"
    )
