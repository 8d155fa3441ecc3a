import io
import os
import tarfile

import pytest

from weipulse.engine.hadoop import pydoop_build
from weipulse.engine.hadoop.installation import find_installation
from weipulse.errors import PermanentError, WeipulseError


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o755)


def hadoop_in(folder):
    program(folder / "bin" / "hadoop")
    program(folder / "etc" / "hadoop" / "core-site.xml")
    return folder


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    for name in ("HADOOP_HOME", "HADOOP_CONF_DIR", "JAVA_HOME", "CXX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def with_java(bare_machine, tmp_path, monkeypatch):
    program(tmp_path / "jdk" / "bin" / "java")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))


def test_variables_come_before_the_homes_cluster_and_that_before_the_path(
    with_java, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(hadoop_in(tmp_path / "on-path") / "bin"))
    assert find_installation(home).conf == tmp_path / "on-path/etc/hadoop"
    (home / "cluster" / "conf").mkdir(parents=True)
    with pytest.raises(PermanentError, match="is gone"):
        find_installation(home)
    hadoop_in(home / "cluster" / "hadoop")
    assert find_installation(home).conf == home / "cluster/conf"
    program(tmp_path / "site" / "core-site.xml")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "site"))
    assert find_installation(home).home == tmp_path / "on-path"
    monkeypatch.setenv("HADOOP_HOME", str(hadoop_in(tmp_path / "named")))
    environment = find_installation(home).environment
    assert environment["HADOOP_CONF_DIR"] == str(tmp_path / "site")
    assert environment["PATH"].split(os.pathsep)[0] == str(tmp_path / "named/bin")


@pytest.mark.parametrize(
    ("variable", "said"),
    [
        ("HADOOP_HOME", "has no bin/hadoop"),
        ("HADOOP_CONF_DIR", "has no core-site.xml"),
        ("JAVA_HOME", "has no bin/java"),
    ],
)
def test_a_variable_that_points_nowhere_is_named(
    with_java, home, tmp_path, monkeypatch, variable, said
):
    monkeypatch.setenv("HADOOP_HOME", str(hadoop_in(tmp_path / "hadoop")))
    monkeypatch.setenv(variable, str(tmp_path / "wrong"))
    with pytest.raises(PermanentError, match=said) as raised:
        find_installation(home)
    assert variable in str(raised.value)


def test_cluster_up_names_every_missing_tool_at_once(bare_machine, cli, home):
    result = cli("cluster", "up")
    assert result.code == 1
    assert all(result.err.count(package) == 1 for package in ("openjdk", "maven", "g++"))
    assert not (home / "cluster").exists()


def test_a_home_that_hadoop_cannot_use_is_refused(bare_machine, cli, tmp_path):
    result = cli("cluster", "up", "--home", tmp_path / "my data")
    assert result.code == 2
    assert "because of the ' '" in result.err


def test_down_and_status_need_no_cluster_and_no_java(bare_machine, cli):
    assert cli("cluster", "down", "--json").json["state"] == "down"
    assert cli("cluster", "status", "--json").json["state"] == "down"


def test_install_pydoop_says_how_to_name_a_hadoop(with_java, cli):
    result = cli("install-pydoop")
    assert result.code == 1
    assert "HADOOP_HOME" in result.err


def test_a_source_with_another_hash_is_never_run(tmp_path, monkeypatch):
    pytest.importorskip("pip")
    (tmp_path / "offered").mkdir()
    setup = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
    with tarfile.open(tmp_path / "offered" / "pydoop-2.0.0.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("pydoop-2.0.0/setup.py")
        member.size = len(setup)
        archive.addfile(member, io.BytesIO(setup))
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path / "offered")}
    with pytest.raises(WeipulseError, match="DO NOT MATCH THE HASHES"):
        pydoop_build._fetch_source(tmp_path, offline)
    assert not (tmp_path / "ran").exists()


def test_a_pydoop_without_the_mends_is_refused(monkeypatch):
    monkeypatch.setattr(pydoop_build, "installed_version", lambda: "2.0.0")
    with pytest.raises(PermanentError, match="weipulse install-pydoop"):
        pydoop_build.require_pydoop()
