"""Ask the masters whether the running daemons can take a job."""

import json
from typing import Any

import httpx
import psutil

from weipulse.engine.hadoop.cluster.daemons import Daemon
from weipulse.engine.hadoop.cluster.plan import Plan, Port

Running = dict[Daemon, psutil.Process]


def awaited(plan: Plan, daemons: list[Daemon]) -> str | None:
    """What is still missing, if anything. Daemons that do not run are not waited for."""
    running = {daemon: process for daemon in daemons if (process := daemon.process())}
    roles = {daemon.role for daemon in running}
    try:
        # Plain HTTP on loopback: no proxy, and no certificates to load.
        with httpx.Client(trust_env=False, verify=False, timeout=10) as client:
            if "namenode" in roles and (missing := _awaited_by_hdfs(client, plan, running)):
                return missing
            return _awaited_by_yarn(client, plan, running) if "resourcemanager" in roles else None
    except (httpx.HTTPError, psutil.Error, ValueError, LookupError):
        return "the NameNode or the ResourceManager does not answer"


def _awaited_by_hdfs(client: httpx.Client, plan: Plan, running: Running) -> str | None:
    url = f"http://{plan.address(Port.NAMENODE_WEB)}/jmx"
    answer = client.get(url, params={"qry": "Hadoop:service=NameNode,name=NameNodeInfo"})
    namenode = answer.json()["beans"][0]
    # A DataNode that was killed counts as live for minutes, but comes back on another port.
    known = {_port_of(node["xferaddr"]) for node in json.loads(namenode["LiveNodes"]).values()}
    for daemon, process in running.items():
        if daemon.role == "datanode" and not known & _ports_of(process):
            return f"{daemon.name} has not reported"
    return "HDFS is in safe mode (is the disk full?)" if namenode["Safemode"] else None


def _awaited_by_yarn(client: httpx.Client, plan: Plan, running: Running) -> str | None:
    url = f"http://{plan.address(Port.RESOURCEMANAGER_WEB)}/ws/v1/cluster/nodes?states=RUNNING"
    nodes: list[dict[str, Any]] = (client.get(url).json()["nodes"] or {}).get("node", [])
    reported = {_port_of(node["id"]): node["lastHealthUpdate"] / 1000 for node in nodes}
    for daemon, process in running.items():
        if daemon.role == "nodemanager":
            port = plan.worker_ports(daemon.worker)[0]
            if reported.get(port, 0) < process.create_time():
                return f"{daemon.name} has not reported as healthy (is the disk full?)"
    return None


def _port_of(address: str) -> int:
    return int(address.rpartition(":")[2])


def _ports_of(process: psutil.Process) -> set[int]:
    return {socket.laddr.port for socket in process.net_connections("tcp")}
