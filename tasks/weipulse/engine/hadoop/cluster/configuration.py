"""Hadoop's settings files for a plan, tuned so that a small job takes seconds."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from weipulse.engine.hadoop.cluster.distribution import FILES, LOOPBACK_LIBRARY
from weipulse.engine.hadoop.cluster.plan import LOOPBACK, MASTER_MEMORY_MB, Plan, Port

Properties = dict[str, object]

# These JVMs live for seconds, or mostly wait: the optimising compiler costs more than it gains.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


def write_configuration(folder: Path, plan: Plan, hadoop_home: Path) -> None:
    """Fill `folder`/conf. A worker's own folders and ports come on its command line."""
    conf = folder / "conf"
    conf.mkdir(exist_ok=True)
    shutil.copyfile(FILES / "log4j.properties", conf / "log4j.properties")
    files = {
        "core-site.xml": _core(folder, plan),
        "hdfs-site.xml": _hdfs(folder, plan),
        "yarn-site.xml": _resourcemanager(plan) | _nodemanager(plan, hadoop_home),
        "mapred-site.xml": _mapreduce(plan),
        "capacity-scheduler.xml": _scheduler(plan),
    }
    for name, properties in files.items():
        _write(conf / name, properties)


def _write(path: Path, properties: Mapping[str, object]) -> None:
    root = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        text = str(value).lower() if isinstance(value, bool) else str(value)
        ElementTree.SubElement(entry, "value").text = text
    ElementTree.indent(root)
    # A job may be reading the file.
    draft = path.with_suffix(".draft")
    ElementTree.ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)
    os.replace(draft, path)


def listening_host(plan: Plan) -> str:
    return LOOPBACK if plan.on_loopback else "0.0.0.0"


def _core(folder: Path, plan: Plan) -> Properties:
    return {
        "fs.defaultFS": f"hdfs://{plan.address(Port.NAMENODE)}",
        "hadoop.tmp.dir": folder / "tmp",
        # Without libhadoop, the default mapping starts a shell for each look-up.
        "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
        "ipc.client.connect.max.retries": 3,
    }


def _hdfs(folder: Path, plan: Plan) -> Properties:
    host = listening_host(plan)
    properties: Properties = {
        "dfs.replication": min(plan.workers, 2),
        "dfs.namenode.name.dir": (folder / "namenode").as_uri(),
        "dfs.namenode.http-address": plan.address(Port.NAMENODE_WEB),
        "dfs.namenode.safemode.extension": 0,
        "dfs.namenode.datanode.registration.ip-hostname-check": False,
        "dfs.namenode.avoid.read.stale.datanode": True,
        "dfs.namenode.avoid.write.stale.datanode": True,
        "dfs.namenode.redundancy.considerLoad": False,
        "dfs.heartbeat.interval": 1,
        "dfs.datanode.address": f"{host}:0",
        "dfs.datanode.http.address": f"{host}:0",
        "dfs.datanode.ipc.address": f"{host}:0",
        # A power cut must not lose a file that was published.
        "dfs.datanode.synconclose": True,
        # With so few DataNodes, there is none to take the place of one that fails during a write.
        "dfs.client.block.write.replace-datanode-on-failure.best-effort": True,
        "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
        "dfs.client.block.write.locateFollowingBlock.retries": 11,
    }
    properties |= _closed_to_web_pages("dfs.webhdfs", open_methods="OPTIONS")
    return properties | ({"dfs.datanode.hostname": LOOPBACK} if plan.on_loopback else {})


def _resourcemanager(plan: Plan) -> Properties:
    return {
        "yarn.resourcemanager.hostname": plan.master,
        "yarn.resourcemanager.address": plan.address(Port.RESOURCEMANAGER),
        "yarn.resourcemanager.webapp.address": plan.address(Port.RESOURCEMANAGER_WEB),
        "yarn.resourcemanager.scheduler.address": plan.address(Port.SCHEDULER),
        "yarn.resourcemanager.resource-tracker.address": plan.address(Port.TRACKER),
        "yarn.resourcemanager.admin.address": plan.address(Port.ADMIN),
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
        "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled": False,
        # A client gives up on a cluster that is down in seconds, not in a quarter of an hour.
        "yarn.resourcemanager.connect.max-wait.ms": 10_000,
        "yarn.resourcemanager.connect.retry-interval.ms": 1000,
        "yarn.nodemanager.resourcemanager.connect.max-wait.ms": 900_000,
        "yarn.client.nodemanager-connect.max-wait-ms": 10_000,
        "yarn.client.nodemanager-connect.retry-interval-ms": 1000,
        "yarn.client.application-client-protocol.poll-interval-ms": 50,
        "yarn.nm.liveness-monitor.expiry-interval-ms": 30_000,
        "yarn.scheduler.minimum-allocation-mb": 128,
        "yarn.scheduler.maximum-allocation-mb": plan.worker_memory_mb,
        "yarn.webapp.enable-rest-app-submissions": False,
        "yarn.resourcemanager.webapp.ui-actions.enabled": False,
        **_closed_to_web_pages("yarn.resourcemanager.webapp", open_methods="GET,OPTIONS,HEAD"),
    }


def _closed_to_web_pages(interface: str, open_methods: str) -> Properties:
    """A page from another host can reach loopback through the user's browser.

    So requests must carry a header of a kind that browsers never let a page set.
    """
    return {
        f"{interface}.rest-csrf.enabled": True,
        f"{interface}.rest-csrf.custom-header": "Sec-Not-A-Web-Page",
        f"{interface}.rest-csrf.browser-useragents-regex": ".*",
        f"{interface}.rest-csrf.methods-to-ignore": open_methods,
    }


def _nodemanager(plan: Plan, hadoop_home: Path) -> Properties:
    properties: Properties = {
        "yarn.application.classpath": "$HADOOP_CONF_DIR,$HADOOP_HOME/share/jars/*",
        "yarn.nodemanager.bind-host": listening_host(plan),
        "yarn.nodemanager.localizer.address": f"{LOOPBACK}:0",
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.nodemanager.resource.memory-mb": plan.worker_memory_mb,
        "yarn.nodemanager.vmem-check-enabled": False,
        "yarn.nodemanager.env-whitelist": "JAVA_HOME,HADOOP_HOME,HADOOP_CONF_DIR,PATH,LANG",
        "yarn.nodemanager.localizer.cache.target-size-mb": 4096,
        "yarn.nodemanager.sleep-delay-before-sigkill.ms": 100,
        # By default a disk that is 90% full takes the worker out, however much is left.
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
        "yarn.nodemanager.disk-health-checker.min-free-space-per-disk-mb": 200,
    }
    if plan.on_loopback:
        properties |= {
            "yarn.nodemanager.hostname": LOOPBACK,
            "yarn.nodemanager.admin-env.LD_PRELOAD": hadoop_home / LOOPBACK_LIBRARY,
        }
    return properties


def _mapreduce(plan: Plan) -> Properties:
    return {
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": "$HADOOP_CONF_DIR,$HADOOP_HOME/share/jars/*",
        "mapreduce.shuffle.port": 0,
        "mapreduce.map.memory.mb": plan.task_memory_mb,
        "mapreduce.reduce.memory.mb": plan.task_memory_mb,
        # Workers share the cores, so a second attempt or an early reducer only slows the first.
        "mapreduce.map.speculative": False,
        "mapreduce.reduce.speculative": False,
        "mapreduce.job.reduce.slowstart.completedmaps": 1,
        "mapreduce.client.submit.file.replication": min(plan.workers, 2),
        "mapreduce.client.completion.pollinterval": 100,
        "mapreduce.client.progressmonitor.pollinterval": 200,
        "yarn.app.mapreduce.am.resource.mb": MASTER_MEMORY_MB,
        "yarn.app.mapreduce.am.command-opts": f"-Xmx256m {QUICK_JVM}",
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 100,
        # Workers are blacklisted by host name, which they may share.
        "yarn.app.mapreduce.am.job.node-blacklisting.enable": False,
    }


def _scheduler(plan: Plan) -> Properties:
    return {
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": 100,
        "yarn.scheduler.capacity.maximum-am-resource-percent": f"{plan.share_of_masters:.4f}",
        "yarn.scheduler.capacity.node-locality-delay": -1,
    }
