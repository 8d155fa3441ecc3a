"""Input past a limit is refused by a process that has too little memory to take it in."""

import gzip
import subprocess
import sys
import zipfile
from functools import cache

import pytest

# What the data may take, beyond the libraries. Each archive here unpacks to 2 GB.
CAPPED = """
import resource, sys, psutil
import weipulse.weblogs.steps, weipulse.weibo.importers.steps
from weipulse.cli import main
cap = psutil.Process().memory_info().data + (1200 << 20)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
main()
"""
BLOCK, BLOCKS = 16 << 20, 128


@cache
def endless_line():
    return gzip.compress(b"x" * BLOCK) * BLOCKS


def hole(path):
    with path.open("wb") as file:
        file.truncate(5 << 30)


def workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>')


@pytest.mark.parametrize(
    ("kind", "name", "make", "cause"),
    [
        ("weibo", "a.csv.gz", lambda path: path.write_bytes(endless_line()), "expands past"),
        ("weibo", "a.csv", hole, "limit of 4 GB"),
        ("weibo", "a.xlsx", workbook, "the limit is"),
        ("weibo", "b.csv", lambda path: path.write_text("," * 10**6 + "\n" * 10**6), "columns"),
        ("weibo", "a.json", lambda path: path.write_text('{"a":' * 10**6), "100 levels"),
        ("weibo", "a.jsonl", lambda path: path.write_text('{"a":' + "[" * 10**7), "100 levels"),
        ("logs", "a.log.gz", lambda path: path.write_bytes(endless_line()), "500 times"),
    ],
    ids=["archive", "size", "cells", "columns", "json", "json lines", "log line"],
)
def test_refusal_under_a_memory_cap(home, tmp_path, monkeypatch, kind, name, make, cause):
    # Each thread's stack and heap count towards the cap.
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    make(tmp_path / name)
    command = [sys.executable, "-c", CAPPED, "import", kind, tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert cause in done.stderr
