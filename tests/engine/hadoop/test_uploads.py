import os
import random
import time
import uuid

import pytest

from tests.engine.hadoop.jobs import CountWords
from tests.engine.hadoop.support import files_under, read
from weipulse.engine.hadoop import shipping, transfer
from weipulse.engine.hadoop.folders import UNUSED_SECONDS, WorkingFolder, short_hash
from weipulse.engine.hadoop.uploads import Uploads
from weipulse.errors import InputError
from weipulse.store.files import hidden_name
from weipulse.store.hdfs_streams import Writer

pytestmark = pytest.mark.hadoop

DATA = random.Random(0).randbytes(9 << 20)


@pytest.fixture
def folder(hadoop_cluster):
    return f"{hadoop_cluster.hdfs_url}/tests/{uuid.uuid4().hex}"


@pytest.fixture
def runner(on_yarn, folder):
    runner = on_yarn(folder=folder)
    runner.upload([])
    return runner


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "访问 😀.log"
    path.write_bytes(DATA)
    return path


def copies(folder):
    """What another program would see."""
    return [read(path) for path in files_under(folder) if "/." not in path]


def test_only_what_is_new_is_sent(runner, folder, log):
    assert runner.upload([str(log)]) == {"files": 1, "uploaded": 1, "bytes": len(DATA)}
    assert runner.upload([str(log)]) == {"files": 1, "uploaded": 0, "bytes": 0}
    with log.open("ab") as file:
        file.write(b"one more line\n")
    assert runner.upload([str(log)])["bytes"] == 14
    assert copies(folder) == [DATA + b"one more line\n"]


@pytest.mark.parametrize("rotated", [b"short", b"x" + DATA[1:], b"x" + DATA, b""], ids=len)
def test_a_rewritten_file_replaces_its_copy(runner, folder, log, rotated):
    runner.upload([str(log)])
    log.write_bytes(rotated)
    assert runner.upload([str(log)])["bytes"] == len(rotated)
    assert list(map(read, files_under(folder))) == [rotated]


@pytest.mark.parametrize("then", [DATA, b"x" + DATA], ids=["unchanged", "rewritten"])
def test_an_interrupted_upload_shows_nothing_and_resumes(runner, folder, home, log, then):
    def stop_once_begun():
        if files_under(folder):
            raise KeyboardInterrupt

    uploads = Uploads(WorkingFolder(folder), home, stop_once_begun)
    with pytest.raises(KeyboardInterrupt), uploads.held([str(log)]):
        pass
    [part] = map(read, files_under(folder))
    assert 0 < len(part) < len(DATA)
    assert copies(folder) == []
    log.write_bytes(then)
    assert runner.upload([str(log)])["bytes"] == len(then) - (len(part) if then == DATA else 0)
    assert list(map(read, files_under(folder))) == [then]


def test_a_copy_damaged_on_the_way_is_sent_again(runner, folder, log, monkeypatch):
    write = Writer.write

    def damage_once(self, data):
        monkeypatch.setattr(Writer, "write", write)
        return write(self, bytes(len(data)))

    monkeypatch.setattr(Writer, "write", damage_once)
    assert runner.upload([str(log)])["bytes"] == 2 * len(DATA)
    assert copies(folder) == [DATA]


def test_copies_are_private(runner, folder, log):
    runner.upload([str(log)])
    connection = runner._working.files._connection
    assert [info["permissions"] for info in connection.list_directory(f"{folder}/uploads")] == [
        0o700
    ]


def test_a_copy_goes_when_discarded_or_when_its_file_does(runner, folder, tmp_path):
    paths = {name: str(tmp_path / name) for name in ("discarded", "deleted", "hidden", "kept")}
    for name in paths:
        (tmp_path / name).write_text(name)
    runner.upload(list(paths.values()))
    os.remove(paths["deleted"])
    os.rename(paths["hidden"], hidden_name(paths["hidden"]))
    runner.discard_uploads([paths["discarded"], str(tmp_path / "never uploaded")])
    assert sorted(copies(folder)) == [b"hidden", b"kept"]


def test_what_is_long_unused_goes(runner, folder, log, tmp_path, monkeypatch):
    working = WorkingFolder(folder)
    runner.upload([str(log)])
    other_home = working.claim("uploads", short_hash("a deleted home"))
    working.files.make_folder(f"{folder}/uploads/the user's own")
    later = time.time() + UNUSED_SECONDS + 60
    monkeypatch.setattr(time, "time", lambda: later)
    (tmp_path / "new").write_text("new")
    runner.upload([str(tmp_path / "new")])
    assert copies(folder) == [b"new"]
    assert not working.files.exists(other_home)
    assert working.files.exists(f"{folder}/uploads/the user's own")


def test_a_running_jobs_copy_is_left_alone_until_it_ends(runner, folder, home, log):
    with Uploads(WorkingFolder(folder), home, lambda: None).held([str(log)]) as job:
        log.write_bytes(DATA + b"more")
        runner.upload([str(log)])
        runner.discard_uploads([str(log)])
        assert read(job.copies[str(log)]) == DATA
    runner.upload([])
    assert files_under(folder) == []


def test_a_missing_file_is_named(runner, tmp_path):
    with pytest.raises(InputError, match=r"absent\.log"):
        runner.upload([str(tmp_path / "absent.log")])


def test_software_is_uploaded_once_for_each_version(runner, folder, monkeypatch):
    def ship():
        return shipping.ship(CountWords(), WorkingFolder(folder), folder, True, lambda: None)

    sources = shipping._sources_of(CountWords())
    monkeypatch.setattr(shipping, "_sources_of", lambda job: sources)
    sources = {name: sources[name] for name in ["tests/engine/hadoop/jobs.py"]}
    first = ship()
    with monkeypatch.context() as patch:
        patch.delattr(transfer.Transfer, "finish")
        assert ship() == first
    sources["tests/new.py"] = sources["tests/engine/hadoop/jobs.py"]
    second = ship()
    assert second.code != first.code
    assert second.packages == first.packages
