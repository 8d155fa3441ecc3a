import json
import os
import subprocess
import sys

import pytest

from tests.support import CommandResult
from weipulse.settings import load_settings


def outcomes(result):
    checks = json.loads(result.out)["checks"]
    return {c["check"]: c["outcome"] for c in checks}, {c["check"]: c["detail"] for c in checks}


@pytest.fixture
def no_java(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))


def test_the_local_engine_is_healthy_without_java(no_java, cli):
    result = cli("doctor", "--json")
    assert result.code == 0
    assert outcomes(result)[0] == dict.fromkeys(["settings", "home", "store", "tiny job"], "ok")


def test_the_hadoop_engine_without_java_says_what_to_install(no_java, cli):
    result = cli("doctor", "--engine", "hadoop", "--json")
    outcome, detail = outcomes(result)
    assert (result.code, outcome["Java"], outcome["tiny job"]) == (1, "failed", "skipped")
    assert "apt install" in detail["Java"]


def test_a_mistyped_setting_is_a_finding(cli, home):
    (home / "weipulse.toml").write_text("[hadoop]\nqueu = 'a'")
    result = cli("doctor")
    assert result.code == 1
    assert result.out.startswith("failed   settings")
    assert "did you mean queue" in result.out


def test_a_home_that_is_a_file_is_a_finding(cli, tmp_path):
    (tmp_path / "file").touch()
    outcome, detail = outcomes(cli("doctor", "--home", tmp_path / "file", "--json"))
    assert outcome["home"] == "failed"
    assert "WEIPULSE_HOME" in detail["home"]


def test_hadoop_properties_may_be_written_as_toml_has_it(home):
    (home / "weipulse.toml").write_text('[hadoop.properties]\na.b = 3\n"a.c" = true\nd = "X"')
    assert load_settings().hadoop.properties == {"a.b": "3", "a.c": "true", "d": "X"}


@pytest.mark.hadoop
class TestOnACluster:
    @pytest.fixture
    def doctor(self, hadoop_cluster, home):
        """In a process of its own, since a process connects to HDFS once, as one user."""

        def run(**variables):
            command = [sys.executable, "-m", "weipulse", "doctor", "--engine", "hadoop", "--json"]
            environment = os.environ | hadoop_cluster.environment | variables
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            return outcomes(CommandResult(done.returncode, done.stdout, done.stderr))

        return run

    def test_every_check_passes(self, doctor):
        outcome, detail = doctor()
        assert set(outcome.values()) == {"ok"}, detail
        assert {"Java", "Hadoop", "pydoop", "HDFS", "YARN", "tiny job"} <= set(outcome)

    def test_a_user_without_a_home_on_hdfs_is_told_the_mend(self, doctor):
        outcome, detail = doctor(HADOOP_USER_NAME="newcomer")
        assert outcome["HDFS"] == "failed"
        assert "hadoop.folder" in detail["HDFS"]
