"""Prepare this process for the JVM that libhdfs starts inside it."""

import ctypes
import glob
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from weipulse.errors import PermanentError

# Hadoop's clients and our tasks live for seconds, and only copy bytes.
QUICK_START_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
# Without -Xrs the JVM takes SIGTERM and SIGINT away from Python.
_OPTIONS = "-Xrs -Xmx512m -XX:TieredStopAtLevel=1 -XX:-UsePerfData"
_EXCEPTION = re.compile(r"^(?:Caused by: )?[\w.$]+\.(\w+(?:Exception|Error)\b.*)", re.M)
_LOG_SETTINGS = Path(__file__).with_name("log4j.properties")


def log_options(level: str) -> str:
    """Send Hadoop's messages, and nothing but their text, to stderr."""
    return f"-Dlog4j.configuration={_LOG_SETTINGS.as_uri()} -Dweipulse.log.level={level}"


@contextmanager
def ready_for_jvm() -> Iterator[None]:
    """The variables are put back afterwards: a long CLASSPATH keeps any program from starting."""
    wanted = _variables()
    before = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def java_errors() -> Iterator[list[str]]:
    """Afterwards the list holds the exceptions that libhdfs would have printed, without stacks.

    Only C's `stderr` is turned aside; Python and Java write to the descriptor itself.
    """
    found: list[str] = []
    if platform.libc_ver()[0] != "glibc":
        yield found
        return
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    stderr = ctypes.c_void_p.in_dll(libc, "stderr")
    with tempfile.NamedTemporaryFile() as printed:
        real, aside = stderr.value, libc.fopen(os.fsencode(printed.name), b"w")
        stderr.value = aside or real
        try:
            yield found
        finally:
            stderr.value = real
            if aside:
                libc.fclose(ctypes.c_void_p(aside))
            found += _EXCEPTION.findall(printed.read().decode(errors="replace"))


@cache
def _variables() -> dict[str, str]:
    """Also loads the JVM's library. The user's own LIBHDFS_OPTS come last, and so win."""
    java = Path(os.environ.get("JAVA_HOME", os.devnull))
    libraries = [*java.glob("lib/server/libjvm.so"), *java.glob("jre/lib/*/server/libjvm.so")]
    if not libraries:
        raise PermanentError("HDFS needs Java: set JAVA_HOME, or run `weipulse doctor`.")
    ctypes.CDLL(str(libraries[0]))
    options = f"{_OPTIONS} {log_options('ERROR')} {os.environ.get('LIBHDFS_OPTS', '')}"
    return {"CLASSPATH": os.pathsep.join(_class_path()), "LIBHDFS_OPTS": options.strip()}


def _class_path() -> list[str]:
    """A YARN container has no `hadoop` program, but is given Hadoop's class path."""
    if "HADOOP_TOKEN_FILE_LOCATION" in os.environ and "CONTAINER_ID" in os.environ:
        listed = f"{os.environ.get('HADOOP_CONF_DIR', '')}:{os.environ['CLASSPATH']}"
    else:
        try:
            listed = subprocess.check_output(["hadoop", "classpath"], text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise PermanentError(
                f"`hadoop classpath` failed ({error}). Set HADOOP_HOME, or run `weipulse doctor`."
            ) from None
    # Only the `java` program expands a `*`; a JVM inside another process does not.
    paths: list[str] = []
    for entry in filter(None, listed.strip().split(os.pathsep)):
        is_pattern = entry.endswith("*")
        paths += sorted(glob.glob(f"{glob.escape(entry[:-1])}*.jar")) if is_pattern else [entry]
    return list(dict.fromkeys(paths))
