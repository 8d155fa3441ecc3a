import ipaddress
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pyarrow as pa
import pytest

from tests.engine.hadoop.jobs import COUNTS, CountWords
from tests.engine.hadoop.support import eventually, waiting_tasks
from weipulse.engine.hadoop.cluster.plan import Port
from weipulse.errors import InputError

pytestmark = pytest.mark.hadoop


def pids(cluster):
    return {daemon.name: daemon.process().pid for daemon in cluster.daemons}


def listening(cluster):
    """The hosts on which the cluster's daemons and containers listen, by their Java class."""
    found = {}
    for daemon in cluster.daemons:
        for process in [daemon.process(), *daemon.process().children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                words = [word for word in process.cmdline() if word.startswith("org.apache.")]
                for socket in process.net_connections("inet"):
                    if not socket.raddr:
                        name = words[0].rpartition(".")[2] if words else process.name()
                        found.setdefault(name, set()).add(socket.laddr.ip)
    return found


def is_loopback(host):
    return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback


def python(cluster, code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | cluster.environment | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_running_job_is_closed_to_other_hosts_and_to_web_pages(hadoop_cluster, on_yarn, meeting):
    runner = on_yarn()
    job = CountWords(faults=(("map", "wait"),), meeting=str(meeting))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(runner.run, job, [pa.table({"word": ["a", "a"]})])
        try:
            eventually(lambda: running.done() or waiting_tasks(meeting))
            hosts = listening(hadoop_cluster)
            apps = f"{hadoop_cluster.yarn_url}/ws/v1/cluster/apps"
            namenode = hadoop_cluster.plan.address(Port.NAMENODE_WEB)
            with httpx.Client(trust_env=False, timeout=60) as client:
                read = client.get(f"http://{namenode}/webhdfs/v1/?op=LISTSTATUS")
                submitted = client.post(f"{apps}/new-application")
                killed = client.put(
                    f"{apps}/{runner.last_application.id}/state?user.name=anyone",
                    json={"state": "KILLED"},
                )
        finally:
            (meeting / "go").touch()
        assert running.result().read("short", COUNTS)["count"].to_pylist() == [2]
    daemons = {"NameNode", "DataNode", "ResourceManager", "NodeManager"}
    assert set(hosts) >= daemons | {"MRAppMaster", "YarnChild"}
    assert {name: some for name, some in hosts.items() if not all(map(is_loopback, some))} == {}
    assert all("CSRF" in answer.text + answer.reason_phrase for answer in (read, submitted, killed))


def test_up_again_changes_nothing(hadoop_cluster):
    before = pids(hadoop_cluster)
    hadoop_cluster.up()
    assert pids(hadoop_cluster) == before
    assert hadoop_cluster.status()["state"] == "up"


@pytest.mark.parametrize(("workers", "said"), [(1, "would lose"), (3, "cluster down")])
def test_a_running_cluster_keeps_its_shape(hadoop_cluster, workers, said):
    with pytest.raises(InputError, match=said):
        hadoop_cluster.up(workers=workers)
    assert hadoop_cluster.plan.workers == 2


def test_a_port_in_use_is_refused(hadoop_cluster, cli):
    result = cli("cluster", "up", "--port", hadoop_cluster.plan.port)
    assert result.code == 2
    assert f"Port {hadoop_cluster.plan.port} is in use" in result.err


def test_pydoop_frees_pythons_memory_only_with_the_gil(hadoop_cluster):
    code = """if True:
        import pydoop.hdfs
        files = pydoop.hdfs.hdfs()
        files.create_directory("/listed/child")
        try:
            files.fs.chown("/absent", "nobody", "")
        except OSError:
            print(len(files.list_directory("/listed")))"""
    assert python(hadoop_cluster, code, PYTHONMALLOC="debug") == "1"


def test_data_survives_a_crash_and_a_restart(hadoop_cluster):
    python(hadoop_cluster, "import pydoop.hdfs; pydoop.hdfs.dump(b'kept', '/survivor')")
    processes = [daemon.process() for daemon in hadoop_cluster.daemons]
    try:
        hadoop_cluster.kill("namenode")
        assert hadoop_cluster.status()["stopped"] == ["namenode"]
        hadoop_cluster.down()
        assert hadoop_cluster.status()["state"] == "down"
        assert not psutil.wait_procs(processes, timeout=30)[1]
    finally:
        hadoop_cluster.up()
    assert (
        python(hadoop_cluster, "import pydoop.hdfs as h; print(h.load('/survivor'))") == "b'kept'"
    )
