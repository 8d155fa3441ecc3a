"""Assemble a Hadoop from its Maven artifacts, once for each user."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from weipulse import progress
from weipulse.engine.hadoop import toolchain
from weipulse.engine.hadoop.installation import find_java

VERSION = "3.4.2"
FILES = Path(__file__).with_name("files")
LOOPBACK_LIBRARY = "lib/loopback.so"

# The order counts: the first artifact to name a library decides which of its parts come along.
_ARTIFACTS = (
    "hadoop-common",
    "hadoop-hdfs",
    "hadoop-hdfs-client",
    "hadoop-yarn-server-resourcemanager",
    "hadoop-yarn-server-nodemanager",
    "hadoop-yarn-server-timelineservice",
    "hadoop-mapreduce-client-app",
    "hadoop-mapreduce-client-shuffle",
    "hadoop-mapreduce-client-jobclient",
)


def hadoop_home() -> Path:
    """Named after what goes into it, so that an upgrade never changes a running cluster's files."""
    recipe = [_pom().encode(), *((FILES / name).read_bytes() for name in ("hadoop", "loopback.c"))]
    digest = hashlib.sha256(b"".join(recipe)).hexdigest()[:8]
    return toolchain.cache_folder() / f"hadoop-{VERSION}-{digest}"


def fetch_hadoop() -> Path:
    home = hadoop_home()
    with FileLock(home.with_name("hadoop.lock")):
        if not home.is_dir():
            toolchain.require(toolchain.missing_for_hadoop())
            with (
                progress.track(f"Fetching Hadoop {VERSION}"),
                tempfile.TemporaryDirectory(dir=home.parent) as scratch,
            ):
                _assemble(Path(scratch, "hadoop")).rename(home)
    return home


def _assemble(home: Path) -> Path:
    # The NameNode and the DataNode do not start without folders for pages that Maven lacks.
    pages = [f"share/webapps/{name}" for name in ("hdfs", "datanode", "static")]
    for folder in ("bin", "lib", *pages):
        (home / folder).mkdir(parents=True)
    for name in ("hadoop", "yarn"):
        Path(shutil.copyfile(FILES / "hadoop", home / "bin" / name)).chmod(0o755)
    build = ["-x", "c", "-O2", "-shared", "-fPIC", "-Wl,--as-needed", "-o", LOOPBACK_LIBRARY]
    toolchain.run_tool(
        "compile loopback.c", [*toolchain.compiler(), *build, FILES / "loopback.c"], home
    )
    (home / "pom.xml").write_text(_pom())
    maven = ["mvn", "--batch-mode", "--quiet", "--strict-checksums", "-Dstyle.color=never"]
    copy = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
    toolchain.run_tool(
        f"fetch Hadoop {VERSION} with Maven",
        [*maven, *copy, "-DoutputDirectory=share/jars"],
        home,
        {"JAVA_HOME": str(find_java())},
    )
    return home


def _pom() -> str:
    dependencies = "".join(
        f"<dependency><groupId>org.apache.hadoop</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{VERSION}</version></dependency>"
        for artifact in _ARTIFACTS
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>weipulse</groupId>"
        f"<artifactId>hadoop</artifactId><version>{VERSION}</version>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )
