"""`weipulse forget` and `weipulse tidy`."""

from typing import Annotated

import typer

from weipulse.cli.options import Engine, Home, Json, open_workspace
from weipulse.cli.output import show
from weipulse.window import today_in

app = typer.Typer()


@app.command()
def forget(
    uid: Annotated[int, typer.Argument(min=-(2**63), max=2**63 - 1, help="The user to erase.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Erase one Weibo user's data, and never store it again."""
    from weipulse.upkeep import forget_user

    workspace = open_workspace(home=home, engine=engine)
    if not yes:
        typer.confirm(
            f"Erase user {uid} from {workspace.store.root} for good?", abort=True, err=True
        )
    show({"uid": str(uid), "removed": forget_user(workspace, uid)}, as_json=as_json)


@app.command()
def tidy(engine: Engine = None, home: Home = None, as_json: Json = False) -> None:
    """Apply the retention setting, and clear leftovers."""
    from weipulse.upkeep import apply_retention

    workspace = open_workspace(home=home, engine=engine)
    today = today_in(workspace.settings.zone)
    show(apply_retention(workspace, today), as_json=as_json)
