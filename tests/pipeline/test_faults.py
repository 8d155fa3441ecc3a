"""Whatever strikes a run, the store opens whole, and running again gives the clean result."""

import random
import shutil
import subprocess
import sys
import time

import pytest

from tests.pipeline.results import assert_same, published, share_visitor_key
from tests.small_home import DAY, write_inputs
from tests.support import CHECKOUT, require

RUN_EVERYTHING = """
import pathlib, sys
from tests.small_home import run_everything
from weipulse.workspace import Workspace
print("ready", flush=True)
run_everything(Workspace.open(home=sys.argv[1]), pathlib.Path(sys.argv[2]))
"""


def start(home, inputs):
    share_visitor_key(home)
    command = [sys.executable, "-c", RUN_EVERYTHING, home, inputs]
    process = subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE)
    with process.stdout:
        assert process.stdout.readline() == b"ready\n"
    return process


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, _analysed_home):
    """The analysed home has compiled every kernel, so that kills land in the work itself."""
    return write_inputs(tmp_path_factory.mktemp("inputs"), posts=1500, lines=10_000)


@pytest.fixture(scope="module")
def clean(inputs, tmp_path_factory):
    home = tmp_path_factory.mktemp("clean")
    process, started = start(home, inputs), time.monotonic()
    assert process.wait() == 0
    return time.monotonic() - started, published(home)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.drill) for n in range(1, 10))]
)
def test_five_kills_at_random_moments(inputs, clean, tmp_path, seed):
    seconds, expected = clean
    chance, before = random.Random(seed), {}
    for share in sorted(chance.random() for _ in range(5)):
        while True:
            process, started = start(tmp_path, inputs), time.monotonic()
            try:
                assert process.wait(share * seconds) == 0
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                break
            # A run that finds part of its work done ends sooner.
            seconds = time.monotonic() - started
        now = published(tmp_path)
        assert before.keys() <= now.keys()
        assert_same(now, {key: expected[key] for key in now})
        before = now
    assert start(tmp_path, inputs).wait() == 0
    assert_same(published(tmp_path), expected)


def test_a_disk_that_fills_up(inputs, clean, tmp_path):
    private_mounts = ["unshare", "--map-root-user", "--mount"]
    allowed = shutil.which("unshare") and not subprocess.call([*private_mounts, "true"])
    require(allowed, "needs to mount a small file system")
    (tmp_path / "disk").mkdir()
    share_visitor_key(tmp_path / "seed")
    # Each time the disk is full, keep a copy of the home, make more room and run again.
    script = """
        mount -t tmpfs -o size=100k none "$1/disk" && cp -r "$1/seed/." "$1/disk" || exit 9
        for size in 400 900 1500 2200 90000; do
            "$2" -c "$3" "$1/disk" "$4" 2> "$1/errors-$size"
            cp -r "$1/disk" "$1/full-$size"
            mount -o remount,size=${size}k "$1/disk"
        done
        "$2" -c "$3" "$1/disk" "$4" && cp -r "$1/disk" "$1/roomy"
    """
    arguments = [tmp_path, sys.executable, RUN_EVERYTHING, inputs]
    subprocess.run(
        [*private_mounts, "sh", "-c", script, "sh", *arguments], cwd=CHECKOUT, check=True
    )
    failures = [text for path in tmp_path.glob("errors-*") if (text := path.read_text())]
    assert len(failures) >= 3
    assert all("No space left" in text.splitlines()[-1] for text in failures)
    for full in tmp_path.glob("full-*"):
        found = published(full)
        assert_same(found, {key: clean[1][key] for key in found})
    assert_same(published(tmp_path / "roomy"), clean[1])


@pytest.mark.airflow
def test_airflow_and_the_command_line_at_once(inputs, clean, tmp_path):
    (tmp_path / "weipulse.toml").write_text(f"[sites.main]\nlogs = ['{inputs}/logs']\n")
    share_visitor_key(tmp_path)
    flags = ["--home", tmp_path, "--day", str(DAY), "--window", "3"]
    dag = subprocess.Popen([sys.executable, "-m", "weipulse", "run", "weblog_daily", *flags])
    while dag.poll() is None:
        assert start(tmp_path, inputs).wait() == 0
    assert dag.returncode == 0
    assert_same(published(tmp_path), clean[1])
