import logging
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pytest

import weipulse
from tests.engine.hadoop.jobs import CountWords, CountWordsInSmallSplits, LookAround
from tests.engine.hadoop.support import (
    ONE_WORD,
    contents,
    files_under,
    mixed_inputs,
    report_of,
    some_words,
)
from tests.support import CHECKOUT, require
from weipulse.activity.boards import Board
from weipulse.activity.jobs import CountAndHeap
from weipulse.engine import FileRange, LocalRunner
from weipulse.store.files import copy_file, file_system
from weipulse.window import Window

pytestmark = pytest.mark.hadoop


def test_every_kind_of_input_gives_the_local_result(on_yarn, hadoop_cluster, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    runner = on_yarn(reducers=3)
    runner.upload([])
    started = []
    runner.on_application = lambda *link: started.append(link)
    far = f"{hadoop_cluster.hdfs_url}/tests/{uuid.uuid4().hex}/名 字=1,2%41"
    (tmp_path / "stop.txt").write_text("a b")
    (tmp_path / "more.txt").write_text("微博")
    copy_file(str(tmp_path / "more.txt"), f"{far}/more.txt")
    inputs = mixed_inputs(tmp_path, small_files=100)
    inputs += [FileRange(f"{far}/more.txt", tag="text")]
    job = CountWordsInSmallSplits(stop_words=(str(tmp_path / "stop.txt"), f"{far}/more.txt"))
    copy_file(str(tmp_path / "stop.txt"), f"{far}/out/stale/part-00000.parquet")

    result = runner.run(job, inputs, f"{far}/out")

    assert contents(result) == contents(LocalRunner(partitions=3).run(job, inputs))
    assert result.counters["reduced"] == 2
    assert files_under(f"{far}/out") == [
        path for parts in result.outputs.values() for path in parts
    ]
    [(application, url)] = started
    report = report_of(hadoop_cluster, application)
    assert (report["finalStatus"], report["applicationType"]) == ("SUCCEEDED", "MAPREDUCE")
    assert application in url
    counters = runner.last_application.counters
    assert 2 <= counters["Launched map tasks"] <= 4
    assert counters["Data-local map tasks"] >= 2
    assert "map 100%, reduce 100%" in caplog.text
    assert "'reduced': 2" in caplog.text
    folder = runner.last_application.tag.removeprefix("weipulse-")
    assert not file_system(far).exists(f"{runner._working.path}/jobs/{folder}")


@pytest.mark.drill
def test_a_task_that_is_silent_past_hadoops_time_limit_lives(on_yarn):
    properties = {
        "mapreduce.task.timeout": 45_000,
        "mapreduce.task.timeout.check-interval-ms": 500,
        "mapreduce.map.maxattempts": 1,
    }
    result = on_yarn(properties=properties).run(CountWords(faults=(("map", "sleep 55"),)), ONE_WORD)
    assert contents(result) == contents(LocalRunner().run(CountWords(), ONE_WORD))


def test_a_batch_of_many_shuffle_values_arrives_whole(on_yarn, tmp_path):
    inputs = [pa.table({"word": [uuid.UUID(int=n**5 % 2**128).hex for n in range(200_000)]})]
    runner = on_yarn()
    result = runner.run(CountWords(), inputs, str(tmp_path / "out"))
    assert contents(result) == contents(LocalRunner(partitions=1).run(CountWords(), inputs))
    assert runner.last_application.counters["Map output records"] > 3


@pytest.fixture
def blind_python(tmp_path):
    """An interpreter for which the checkout and the virtual environment are empty folders.

    It starts through /bin/sh, which drops the variables that Hadoop names with dots.
    """
    hide = "; ".join(f"mount -t tmpfs none '{folder}'" for folder in (sys.prefix, CHECKOUT))
    script = tmp_path / "python"
    script.write_text(
        f'#!/bin/sh\nexec unshare -rm bash -ec "{hide}"\'; exec "$@"\' - '
        f"'{Path(sys.executable).resolve()}' \"$@\"\n"
    )
    script.chmod(0o755)
    works = shutil.which("unshare") and subprocess.run([script, "-V"]).returncode == 0
    require(works, "needs mount namespaces")
    return str(script)


def test_workers_need_neither_the_checkout_nor_the_environment(on_yarn, blind_python):
    package = Path(weipulse.__file__).parent
    holders = [path for path in package.rglob("*.py") if "(Job):" in path.read_text()]
    modules = [".".join(path.relative_to(package.parent).with_suffix("").parts) for path in holders]
    assert "weipulse.activity.jobs" in modules
    job = LookAround(tuple(modules), (str(CHECKOUT / "pyproject.toml"), pa.__file__, "/bin"))

    [found] = on_yarn(python=blind_python).run(job, ONE_WORD).parts("found")[0].to_pylist()

    assert found["seen"] == ["/bin"]
    assert any("/packages/pyarrow/" in path for path in found["modules"])
    assert not [path for path in found["modules"] if "site-packages" in path]


@pytest.mark.drill
def test_a_preinstalled_environment_stands_in_for_the_packages(on_yarn):
    result = on_yarn(environment=sys.prefix).run(LookAround(), ONE_WORD)
    [found] = result.parts("found")[0].to_pylist()
    assert pa.__file__ in found["modules"]
    assert weipulse.__file__ not in found["modules"]


RUN_INTO_FOLDER = """
import sys
from tests.engine.hadoop.jobs import CountWords
from tests.engine.hadoop.support import ONE_WORD
from weipulse.workspace import Workspace

folder = sys.argv[1]
properties = {"yarn.app.mapreduce.am.staging-dir": f"{folder}/staging"}
hadoop = {"folder": folder, "environment": sys.prefix, "properties": properties}
Workspace.open(engine="hadoop", hadoop=hadoop).runner.run(CountWords(), ONE_WORD, f"{folder}/out")
"""


def test_tasks_act_as_the_submitter_and_not_as_the_nodemanager(on_yarn, hadoop_cluster):
    folder = f"{hadoop_cluster.hdfs_url}/{uuid.uuid4().hex}"
    files = file_system(folder)
    files.make_folder(folder, 0o777)
    environment = os.environ | {"HADOOP_USER_NAME": "analyst"}
    command = [sys.executable, "-c", RUN_INTO_FOLDER, folder]
    subprocess.run(command, cwd=CHECKOUT, env=environment, check=True)
    [written] = files_under(f"{folder}/out")
    assert files._connection.get_path_info(written)["owner"] == "analyst"


def test_kernels_arrive_compiled(on_yarn, hadoop_cluster):
    events = pa.table({"uid": [len(word) for word in some_words(999)], "kind": ["post"] * 999})
    job = CountAndHeap((Board.over(Window(), 3),))
    runner = on_yarn()

    result = runner.run(job, [events])

    assert result == LocalRunner(partitions=1).run(job, [events])
    logs = hadoop_cluster.folder.glob(f"nodemanager-*/logs/{runner.last_application.id}/*/stderr")
    printed = "".join(path.read_text() for path in logs)
    assert "_m_000000_0 on" in printed
    assert "Compiling" not in printed


def test_no_input_is_an_empty_result_that_replaces_the_old(on_yarn, tmp_path):
    (tmp_path / "out" / "old").mkdir(parents=True)
    result = on_yarn().run(CountWords(), [], str(tmp_path / "out"))
    assert (result.outputs, result.counters) == ({}, {})
    assert not (tmp_path / "out").exists()
