import subprocess
import sys

import pytest

RUN_AND_LIST = """
import atexit, sys
from weipulse.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


@pytest.mark.parametrize(
    "command", ["active --top 99", "rules --min-support 0.3", "topics classify --k 3"]
)
def test_a_query_that_runs_jobs_loads_no_slow_library(analysed, command):
    words = [sys.executable, "-c", RUN_AND_LIST, *command.split()]
    loaded = set(subprocess.run(words, check=True, capture_output=True, text=True).stderr.split())
    assert "numba" in loaded
    assert not loaded & {"pandas", "scipy.linalg", "sklearn", "airflow"}
