import socket

import pytest

from weipulse.engine.hadoop.runner import HadoopRunner
from weipulse.settings import load_settings


@pytest.fixture
def on_yarn(hadoop_cluster, home, monkeypatch):
    """Make a runner for the session's cluster, given `hadoop` settings."""
    for name, value in hadoop_cluster.environment.items():
        monkeypatch.setenv(name, value)
    return lambda **hadoop: HadoopRunner(load_settings(engine="hadoop", hadoop=hadoop))


@pytest.fixture
def meeting(tmp_path):
    """Where tasks wait. Any that still do are let go afterwards."""
    folder = tmp_path / "meeting"
    folder.mkdir()
    yield folder
    (folder / "go").touch()


@pytest.fixture
def refusing_address():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
