import io
import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from weipulse.errors import InputError
from weipulse.store import Table
from weipulse.store.files import file_system
from weipulse.store.hdfs import hdfs_at
from weipulse.workspace import Workspace

pytestmark = pytest.mark.hadoop

SCORES = Table("scores", keys=("group",), schema={"score": pl.Int64})


@pytest.fixture
def on_hdfs(hadoop_cluster, monkeypatch):
    for name, value in hadoop_cluster.environment.items():
        monkeypatch.setenv(name, value)
    return f"{hadoop_cluster.hdfs_url}/tests/{uuid.uuid4().hex}"


@pytest.fixture(params=["local", "named", "default"])
def root(request, tmp_path, on_hdfs):
    """The local disk is the oracle for how a file system behaves."""
    default = f"hdfs:///tests/{uuid.uuid4().hex}"
    return {"local": str(tmp_path), "named": on_hdfs, "default": default}[request.param]


def write(path, data=b"data"):
    with file_system(path).create(path) as file:
        file.write(data)


def test_files_are_written_listed_read_and_removed(root):
    files, data = file_system(root), os.urandom(3 << 20)
    write(f"{root}/微博 a=1/big", data)
    write(f"{root}/empty", b"")
    listed = [(entry.path, entry.is_folder) for entry in files.entries(root)]
    assert listed == [(f"{root}/empty", False), (f"{root}/微博 a=1", True)]
    with files.open(f"{root}/微博 a=1/big") as file:
        assert (file.size(), file.read()) == (len(data), data)
        assert file.read_at(9, 70_000) == data[70_000:70_009]
        file.seek(len(data) + 5)
        assert file.read(1) == b""
        file.seek(len(data) - 99)
        assert io.BufferedReader(file).read() == data[-99:]
    for _ in range(2):
        files.remove(f"{root}/微博 a=1")
    assert files.entries(f"{root}/微博 a=1") == []
    for look in (files.open, files.stat):
        with pytest.raises(FileNotFoundError):
            look(f"{root}/微博 a=1/big")


def test_a_move_never_lands_on_or_inside_what_exists(root):
    files = file_system(root)
    for name in ("a", "b", "folder/c"):
        write(f"{root}/{name}")
    for target in ("b", "folder"):
        with pytest.raises(FileExistsError):
            files.move(f"{root}/a", f"{root}/{target}")
    with pytest.raises(FileNotFoundError):
        files.move(f"{root}/absent", f"{root}/d")
    files.move(f"{root}/a", f"{root}/new/folders/a")
    assert files.stat(f"{root}/new/folders/a").size == 4
    assert [entry.path for entry in files.entries(f"{root}/folder")] == [f"{root}/folder/c"]


def test_publishing_over_a_result_replaces_it(on_hdfs, home):
    store = Workspace.open(store=on_hdfs).store
    for scores in ([1, 2], [3]):
        with store.publish() as publication:
            publication.replace(SCORES, {"group": "读者"}, pl.DataFrame({"score": scores}))
    assert store.snapshot().read(SCORES)["score"].to_list() == [3]
    store.sweep(erase_replaced=True)
    [entry] = hdfs_at(on_hdfs).entries(f"{on_hdfs}/scores/group=读者")
    assert [entry.path] == store.snapshot().files(SCORES)
    assert hdfs_at(on_hdfs)._connection.get_path_info(entry.path)["permissions"] == 0o640


def test_a_name_that_hdfs_would_damage_is_refused(on_hdfs):
    with pytest.raises(InputError, match="emoji"):
        write(f"{on_hdfs}/😀")


def test_threads_can_write_list_and_read_at_once(on_hdfs):
    files = hdfs_at(on_hdfs)

    def round_trip(number):
        write(f"{on_hdfs}/{number}", bytes([number]) * 9999)
        assert f"{on_hdfs}/{number}" in [entry.path for entry in files.entries(on_hdfs)]
        with files.open(f"{on_hdfs}/{number}") as file:
            return set(file.read())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, range(12))) == [{number} for number in range(12)]


AFTER_CONNECTING = """
import os, signal, sys
from weipulse.store.hdfs import hdfs_at

signal.signal(signal.SIGTERM, lambda *_: sys.exit(42))
hdfs_at("hdfs:///").entries("hdfs:///")
if not os.fork():
    try:
        hdfs_at("hdfs:///").entries("hdfs:///")
    except Exception as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
signal.raise_signal(signal.SIGTERM)
"""


def test_the_jvm_leaves_signals_to_python_and_a_forked_child_does_not_hang(on_hdfs):
    finished = subprocess.run(
        [sys.executable, "-c", AFTER_CONNECTING],
        env=os.environ | {"PYTHONMALLOC": "debug"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 42, finished.stderr
    assert "forked" in finished.stdout
