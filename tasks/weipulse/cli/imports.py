"""`weipulse import weibo` and `weipulse import logs`."""

import typer

from weipulse.cli import import_logs, import_weibo

app = typer.Typer()
imports = typer.Typer(help="Add Weibo exports or web logs to the store.", no_args_is_help=True)
app.add_typer(imports, name="import")
imports.command("weibo")(import_weibo.command)
imports.command("logs")(import_logs.command)
