"""`weipulse import weibo` and `weipulse import logs`."""

from importlib import import_module
from importlib.util import find_spec

import typer

app = typer.Typer()
imports = typer.Typer(help="Add Weibo exports or web logs to the store.", no_args_is_help=True)
app.add_typer(imports, name="import")
for _name in ("weibo", "logs"):
    if find_spec(f"weipulse.cli.import_{_name}"):
        imports.command(_name)(import_module(f"weipulse.cli.import_{_name}").command)
