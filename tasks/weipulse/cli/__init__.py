"""The `weipulse` command. Commands import their subject when they run, to keep `--help` quick."""

import io
import logging
import os
import sys

import typer

from weipulse import progress
from weipulse.cli import (
    activity,
    airflow,
    crawl,
    hadoop,
    imports,
    patterns,
    report,
    start,
    topics,
    upkeep,
    weblogs,
)
from weipulse.errors import InputError, WeipulseError
from weipulse.garbage import collect_seldom

app = typer.Typer(
    help="Who is most active on Weibo, what they talk about, and how visitors use your site.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _commands in (
    start,
    airflow,
    crawl,
    imports,
    activity,
    topics,
    weblogs,
    patterns,
    report,
    hadoop,
    upkeep,
):
    app.add_typer(_commands.app)


def main() -> None:
    collect_seldom()
    # Idle BLAS threads spin for 2**this cycles, on cores that our own threads could use.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under cron's bare locale, Chinese text could not be printed at all.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    progress.show_on_terminal()
    try:
        app(prog_name="weipulse")
    except (WeipulseError, OSError) as error:
        print(f"weipulse: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
