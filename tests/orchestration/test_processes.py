import json
import subprocess
import sys

import psutil

from tests.dags.scenario import is_alive
from weipulse.orchestration.processes import stop_trees, survivors, write_roll

DEAF_FAMILY = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    print("ready", flush=True)
time.sleep(600)
"""


def test_processes_that_ignore_sigterm_or_leave_the_session_are_still_stopped(tmp_path):
    with subprocess.Popen([sys.executable, "-c", DEAF_FAMILY], stdout=subprocess.PIPE) as started:
        started.stdout.readline()
        root = psutil.Process(started.pid)
        [child] = root.children()
        write_roll(tmp_path / "roll.json", [root])
        stop_trees(survivors(tmp_path / "roll.json"), patience=0.1)
        assert not is_alive(root)
        assert not is_alive(child)


def test_what_a_crashed_process_started_is_still_stopped():
    command = [sys.executable, "-c", DEAF_FAMILY.replace("os.setsid()", "os.setpgid(0, 0)")]
    with psutil.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as root:
        root.stdout.readline()
        [child] = root.children()
        root.kill()
        root.wait()
        stop_trees([root], patience=0.1)
        assert not is_alive(child)


def test_a_process_that_only_has_the_same_id_is_no_survivor(tmp_path):
    roll, own = tmp_path / "roll.json", psutil.Process()
    assert survivors(roll) == []
    roll.write_text(json.dumps([[own.pid, own.create_time() - 60]]))
    assert survivors(roll) == []
