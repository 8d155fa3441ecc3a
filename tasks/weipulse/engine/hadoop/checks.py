"""What `weipulse doctor` asks of the Hadoop engine. A check says what it found, or raises."""

import re
import secrets

from weipulse.engine.hadoop import toolchain, yarn
from weipulse.engine.hadoop.folders import WorkingFolder
from weipulse.engine.hadoop.installation import GET_A_JDK, activate, find_installation, find_java
from weipulse.engine.hadoop.pydoop_build import VERSION
from weipulse.errors import JobError, PermanentError, WeipulseError
from weipulse.settings import Settings


def java(settings: Settings) -> str:
    home = find_java()
    said = toolchain.run_tool(f"run Java. {GET_A_JDK} It said", [home / "bin" / "java", "-version"])
    version = re.search(r'version "(.+?)"', said)
    return f"{version[1] if version else 'Java'} in {home}"


def hadoop(settings: Settings) -> str:
    found = find_installation(settings.home)
    said = toolchain.run_tool(
        "run `hadoop version`. Check HADOOP_HOME and JAVA_HOME. It said",
        [found.program, "version"],
        environment=found.environment,
    )
    version = re.search(r"^Hadoop ((\d+)\S*)", said, re.MULTILINE)
    if not version or int(version[2]) < 3:
        raise PermanentError(f"{found.program} is not Hadoop 3. Set HADOOP_HOME to one that is.")
    return f"{version[1]}, with the settings in {found.conf}"


def pydoop(settings: Settings) -> str:
    activate(settings)
    try:
        import pydoop.native_core_hdfs  # noqa: F401
    except ImportError as error:
        raise PermanentError(
            f"pydoop does not load ({error}). Run `weipulse install-pydoop --rebuild`."
        ) from None
    return VERSION


def hdfs(settings: Settings) -> str:
    working = WorkingFolder(settings.hadoop.folder)
    folder = working.claim("jobs", f"doctor-{secrets.token_hex(12)}")
    try:
        with working.files.create(f"{folder}/probe") as file:
            file.write(b"probe")
        with working.files.open(f"{folder}/probe") as written:
            written.read()
    except (OSError, JobError) as error:
        raise WeipulseError(
            f"Folders can be made but files cannot ({error}). Check that a DataNode runs, that "
            "this machine can reach it, and that your quota is not spent."
        ) from None
    finally:
        working.files.remove(folder)
    return f"you can write to {working.path}"


def resourcemanager(settings: Settings) -> str:
    try:
        yarn.live_applications(["weipulse-doctor"])
    except JobError as error:
        raise JobError(
            f"{error} Start it (`weipulse cluster up` for the local one), or check yarn-site.xml."
        ) from None
    return "the ResourceManager answers"
