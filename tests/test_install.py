"""An installed copy works with no checkout, read-only, for a user who is not root."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.airflow_fixtures import free_port
from tests.support import CHECKOUT, require

UV = str(Path(sys.executable).with_name("uv"))
NOBODY = 65534


@pytest.fixture
def outside():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.drill
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_and_airflow_run(source, outside):
    python = os.environ.get("PYTHON_TO_INSTALL_ON") or shutil.which("python3", path=os.defpath)
    require(python, "needs a Python that every user can run")
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run([UV, "build", "--wheel", "-o", outside / "dist", CHECKOUT], check=True)
        (package,) = (outside / "dist").glob("*.whl")
    subprocess.run([UV, "venv", "--python", python, outside / "venv"], check=True)
    install = [UV, "pip", "install", "--compile-bytecode", "--python", outside / "venv", package]
    subprocess.run(install, check=True, cwd=outside)
    (home := outside / "user").mkdir()
    # No program is on the path: neither Java nor the environment's own.
    as_user = {"cwd": home, "env": {"HOME": str(home), "PATH": str(home)}, "text": True}
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        as_user |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    weipulse = outside / "venv" / "bin" / "weipulse"

    demo = subprocess.run([weipulse, "demo"], capture_output=True, **as_user)
    assert demo.returncode == 0, demo.stderr
    assert "Compiling" in demo.stderr
    query = [weipulse, "active", "--home", "weipulse-demo"]
    again = subprocess.run(query, capture_output=True, **as_user)
    assert (again.returncode, again.stderr) == (0, "")
    refused = subprocess.run([weipulse, "cluster", "up"], capture_output=True, **as_user)
    assert (refused.returncode, "jdk" in refused.stderr.lower()) == (1, True)

    port = free_port()
    up = [weipulse, "up", "--home", "weipulse-demo", "--port", str(port)]
    with subprocess.Popen(up, stdout=subprocess.PIPE, **as_user) as airflow:
        try:
            assert any("Ctrl-C" in line for line in airflow.stdout)
            page = httpx.get(f"http://127.0.0.1:{port}/weipulse/", trust_env=False, timeout=60)
            assert page.status_code == 401
        finally:
            airflow.send_signal(signal.SIGTERM)
