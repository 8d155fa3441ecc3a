import os
import shutil
import subprocess
import sys

import pytest

from tests.support import CHECKOUT


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), "Compiling" in done.stderr


def test_a_kernel_is_compiled_once_and_again_when_what_it_imports_changes(tmp_path):
    unbuilt = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(CHECKOUT / "tasks/weipulse", tmp_path / "weipulse", ignore=unbuilt)
    (package / "activity/constant.py").write_text("ANSWER = 1\n")
    (package / "activity/probe.py").write_text(
        "from weipulse.activity.constant import ANSWER\n"
        "from weipulse.engine.kernels import kernel\n"
        "@kernel\ndef answer():\n    return ANSWER\n"
    )

    def ask():
        code = "from weipulse.activity.probe import answer; print(answer())"
        return python(code, env=os.environ | {"PYTHONPATH": str(tmp_path)})

    assert [ask(), ask()] == [("1", True), ("1", False)]
    (package / "activity/constant.py").write_text("ANSWER = 22\n")
    assert ask() == ("22", True)


@pytest.mark.parametrize("subject", ["activity", "weblogs", "patterns", "topics"])
def test_every_kernel_runs_from_the_cache_in_a_new_process(subject):
    code = f"from weipulse.{subject}.warmup import warm_up; warm_up()"
    assert python(code) == ("", False) or python(code) == ("", False)
