import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import SHARED_DATA, require
from weipulse.workspace import Workspace

pytest_plugins = ["tests.hadoop_fixtures"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("WEIPULSE_", "AIRFLOW")):
                patch.delenv(name)
        patch.setenv("WEIPULSE_HOME", str(tmp_path_factory.mktemp("unused-home")))
        patch.setenv("AIRFLOW_HOME", str(tmp_path_factory.mktemp("unused-airflow")))
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("WEIPULSE_HOME", str(folder))
    return folder


@pytest.fixture
def workspace(home):
    return Workspace.open()


@pytest.fixture(scope="session")
def shared_data():
    require(SHARED_DATA.is_dir(), "needs the reference data in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def cli(home, monkeypatch, capsys):
    """Run the command in this process; gives `.code`, `.out`, `.err` and `.json`."""
    from tests.support import CommandResult
    from weipulse.cli import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["weipulse", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return CommandResult(exit_.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def _analysed_home(tmp_path_factory):
    from tests.small_home import run_everything, write_inputs

    folder = tmp_path_factory.mktemp("analysed")
    run_everything(Workspace.open(home=folder), write_inputs(folder / "inputs"))
    return folder


@pytest.fixture
def analysed(_analysed_home, home):
    """A workspace with results of every kind, for this test to change."""
    shutil.copytree(_analysed_home, home, dirs_exist_ok=True)
    return Workspace.open()
