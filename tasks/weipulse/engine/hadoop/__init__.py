"""The Hadoop engine: jobs as MapReduce applications on YARN, and a cluster to try them on."""
