"""Real HDFS and YARN for one machine, or for the containers of docker/."""

from weipulse.engine.hadoop.cluster.control import Cluster

__all__ = ["Cluster"]
