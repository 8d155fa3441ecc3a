"""The programs that setting Hadoop up needs, and the per-user cache of what they make."""

import os
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from weipulse.engine.hadoop.installation import GET_A_JDK, find_java
from weipulse.errors import PermanentError, WeipulseError

_SHOWN_LINES = 15


def cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weipulse"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run_tool(
    purpose: str,
    command: Sequence[str | Path],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Give the program's output, or raise an error that ends with its last lines."""
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise WeipulseError(f"Could not {purpose}:\n{last_lines(done.stdout)}")
    return done.stdout


def last_lines(output: str) -> str:
    """Java's stack frames are left out: they would crowd out the messages."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    return "\n".join(f"  {line[:300]}" for line in lines[-_SHOWN_LINES:])


def require(missing: Sequence[str]) -> None:
    """Name everything at once, so that one visit to the package manager is enough."""
    if missing:
        needs = "".join(f"\n  - {need}" for need in dict.fromkeys(missing))
        raise PermanentError(f"Setting Hadoop up needs more than this machine has:{needs}")


def missing_for_hadoop() -> list[str]:
    missing = _missing_jdk()
    if not shutil.which("mvn"):
        missing.append("Maven, to fetch Hadoop (Debian: apt install maven).")
    return missing + _missing_compiler()


def missing_for_pydoop() -> list[str]:
    missing = _missing_jdk() + _missing_compiler()
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        missing.append("Python's headers (Debian: apt install python3-dev).")
    if not _missing_compiler() and not _has_header("rpc/xdr.h"):
        missing.append("The tirpc headers (Debian: apt install libtirpc-dev).")
    return missing


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "g++")


def compiler_flags() -> str:
    return f"-I/usr/include/tirpc {os.environ.get('CFLAGS', '')}".strip()


def _missing_jdk() -> list[str]:
    try:
        complete = (find_java() / "bin" / "javac").is_file()
    except PermanentError:
        complete = False
    return [] if complete else [f"A JDK. {GET_A_JDK}"]


def _missing_compiler() -> list[str]:
    return [] if shutil.which(compiler()[0]) else ["A C++ compiler (Debian: apt install g++)."]


def _has_header(name: str) -> bool:
    command = [*compiler(), *shlex.split(compiler_flags()), "-E", "-x", "c++", "-"]
    probe = subprocess.run(command, input=f"#include <{name}>\n", capture_output=True, text=True)
    return probe.returncode == 0
