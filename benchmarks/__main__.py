"""Run benchmarks and rewrite their sections of docs/benchmarks.md.

Each subject is a module or package here with a docstring (its method) and `run(quick)`, which
yields rows. `--quick` uses small inputs to check that a benchmark works, and writes nothing.
"""

import argparse
import inspect
import re
import subprocess
import sys
from importlib import import_module

from benchmarks.harness import CHECKOUT, Figure, Race

SUBJECTS = (
    "activity",
    "topics",
    "weblogs",
    "patterns",
    "crawl",
    "imports",
    "interfaces",
    "hadoop",
    "scaling",
)
PAGE = CHECKOUT / "docs" / "benchmarks.md"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table_row(row: Race | Figure) -> str:
    if isinstance(row, Race):
        ratio = row.peer_seconds / row.seconds
        peer = f"{row.peer}: {number(row.peer_seconds)} s"
        cells = [f"{number(row.seconds)} s", peer, f"{number(ratio)}x"]
        target, met = (f"{row.target:.3g}x", ratio >= row.target) if row.target else ("", True)
    else:
        cells = [f"{number(row.value)} {row.unit}".strip(), "", ""]
        target, met = "", True
        if row.at_most is not None:
            target, met = f"at most {number(row.at_most)}", row.value <= row.at_most
        elif row.at_least is not None:
            target, met = f"at least {number(row.at_least)}", row.value >= row.at_least
    return "| " + " | ".join([row.case, *cells, target + ("" if met else " **missed**")]) + " |"


def rewrite_section(subject: str, method: str, rows: list[str]) -> None:
    header = ["| case | weipulse | peer | ratio | target |", "|---|--:|---|--:|---|"]
    section = "\n".join([f"## {subject}", "", method, "", *header, *rows, "", ""])
    page = PAGE.read_text(encoding="utf-8")
    old = re.search(rf"^## {subject}\n.*?(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    page = page.replace(old[0], section) if old else f"{page.rstrip()}\n\n{section}"
    PAGE.write_text(page.rstrip() + "\n", encoding="utf-8")


def measure(subject: str, quick: bool) -> None:
    module = import_module(f"benchmarks.{subject}")
    rows = []
    for row in module.run(quick=quick):
        rows.append(table_row(row))
        print(rows[-1], flush=True)
    if not quick:
        rewrite_section(subject, inspect.getdoc(module), rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=", ".join(SUBJECTS))
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    if len(arguments.subjects) == 1:
        measure(arguments.subjects[0], arguments.quick)
        return
    # A process each, so that none inherits another's memory, threads or HDFS connection.
    for subject in arguments.subjects or SUBJECTS:
        command = [sys.executable, "-m", "benchmarks", subject, *["--quick"] * arguments.quick]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
