"""Find Hadoop: the user's own, or the one that `weipulse cluster up` made for a home."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from weipulse.errors import PermanentError

if TYPE_CHECKING:
    from weipulse.settings import Settings

CLUSTER_FOLDER = "cluster"
GET_A_JDK = "Install a JDK 17 (Debian: apt install openjdk-17-jdk-headless), or set JAVA_HOME."


@dataclass(frozen=True)
class Installation:
    home: Path
    conf: Path
    java_home: Path

    @property
    def program(self) -> Path:
        return self.home / "bin" / "hadoop"

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point `hadoop`, pydoop and weipulse at this installation."""
        first = [str(self.program.parent)]
        others = [folder for folder in os.get_exec_path() if folder not in first]
        return {
            "JAVA_HOME": str(self.java_home),
            "HADOOP_HOME": str(self.home),
            "HADOOP_CONF_DIR": str(self.conf),
            "PATH": os.pathsep.join(first + others),
        }

    def activate(self) -> None:
        """pydoop reads the variables when it is imported, so call this first."""
        os.environ.update(self.environment)


def activate(settings: "Settings") -> None:
    """Make this process ready to import pydoop, or say what is missing."""
    from weipulse.engine.hadoop.pydoop_build import require_pydoop

    find_installation(settings.home).activate()
    require_pydoop()


def find_installation(weipulse_home: Path) -> Installation:
    """HADOOP_HOME and HADOOP_CONF_DIR come first, then the home's cluster, then the path."""
    named_conf = _folder_named_by("HADOOP_CONF_DIR")
    home = _folder_named_by("HADOOP_HOME")
    own = weipulse_home / CLUSTER_FOLDER
    if not home and not named_conf and (own / "conf").is_dir():
        if not (own / "hadoop").exists():
            raise PermanentError(f"The Hadoop of {own} is gone. Run `weipulse cluster up`.")
        return Installation((own / "hadoop").resolve(), own / "conf", find_java())
    if not home and (program := shutil.which("hadoop")):
        home = Path(program).resolve().parents[1]
    if not home:
        raise PermanentError(
            "No Hadoop was found. For your own cluster, set HADOOP_HOME (and HADOOP_CONF_DIR if "
            "its settings are elsewhere). For one on this machine, run `weipulse cluster up`."
        )
    found = Installation(home, named_conf or home / "etc" / "hadoop", find_java())
    if not os.access(found.program, os.X_OK):
        raise PermanentError(
            f"{home} has no bin/hadoop. Set HADOOP_HOME to the folder that holds Hadoop's bin/."
        )
    if not (found.conf / "core-site.xml").is_file():
        raise PermanentError(
            f"{found.conf} has no core-site.xml. Set HADOOP_CONF_DIR to your cluster's settings."
        )
    return found


def find_java() -> Path:
    """The home of the Java that Hadoop and pydoop will use."""
    if named := _folder_named_by("JAVA_HOME"):
        if not (named / "bin" / "java").is_file():
            raise PermanentError(f"JAVA_HOME is {named}, which has no bin/java. {GET_A_JDK}")
        return named
    program = shutil.which("javac") or shutil.which("java")
    if not program:
        raise PermanentError(f"The Hadoop engine needs Java, and none was found. {GET_A_JDK}")
    return Path(program).resolve().parents[1]


def _folder_named_by(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None
