"""Install pydoop. It comes as source only, and needs mending for today's Hadoop and Python."""

import hashlib
import importlib
import os
import shutil
import sys
import sysconfig
import tarfile
import tempfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from weipulse import progress
from weipulse.engine.hadoop import toolchain
from weipulse.engine.hadoop.installation import Installation
from weipulse.errors import PermanentError

RELEASE = "2.0.0"
SOURCE_SHA256 = "c7eb2ad8c36d2a75dc1c6cee701928334614f2e862a70798b0cb278e3102f77d"
# Raise the last number with every change of the mends: installed copies are then replaced.
VERSION = f"{RELEASE}+weipulse.3"
# pydoop's setup.py imports pkg_resources, which newer releases of setuptools lack.
_BUILD_TOOLS = ("pip", "setuptools==75.8.0")


class Mend(NamedTuple):
    file: str
    old: str
    new: str


_PIPES = "src/it/crs4/pydoop/mapreduce/pipes"
MENDS = (
    # Gone from Hadoop 3.4.
    Mend(f"{_PIPES}/TaskLog.java", "IOUtils.cleanup(LOG, ", "IOUtils.closeStream("),
    # Gone from Python 3.12.
    Mend("pydoop/__init__.py", "SafeConfigParser", "ConfigParser"),
    # Listing a folder, and a chown that failed, freed Python's memory without the GIL.
    Mend(
        "src/native_core_hdfs/hdfs_fs.cc",
        "pathInfo = hdfsGetPathInfo(self->_fs, path);\n        PyMem_Free(path);",
        "pathInfo = hdfsGetPathInfo(self->_fs, path);\n"
        "        Py_BLOCK_THREADS; PyMem_Free(path); Py_UNBLOCK_THREADS;",
    ),
    Mend(
        "src/native_core_hdfs/hdfs_fs.cc",
        "if (NULL == fileInfo) {",
        "if (NULL == fileInfo) {\n            Py_BLOCK_THREADS;",
    ),
    # Opening a file passed two C handles as Python objects. Counting references to them changed
    # the JVM's pointer to the file system, and crashed any thread that used it just then.
    Mend(
        "src/native_core_hdfs/hdfs_fs.cc",
        "self->_fs, file, name, pymode",
        "Py_None, Py_None, name, pymode",
    ),
    Mend(
        "src/native_core_hdfs/hdfs_fs.cc",
        "FileInfo *fileInfo = ((FileInfo*) retval);",
        "FileInfo *fileInfo = ((FileInfo*) retval);\n"
        "    fileInfo->fs = self->_fs;\n    fileInfo->file = file;",
    ),
    # A task waited for its own Python child on every interface of the worker.
    Mend(
        f"{_PIPES}/Application.java",
        "new ServerSocket(0)",
        'new ServerSocket(0, 1, java.net.InetAddress.getByName("localhost"))',
    ),
    # Data locality: a split's first line may name the hosts that hold its blocks.
    Mend(
        f"{_PIPES}/OpaqueSplit.java",
        "return new String[]{};",
        'String head = new String(payload.copyBytes(), "UTF-8").split("\\n", 2)[0];\n'
        '    return head.startsWith("hosts=") ? head.substring(6).split(",") : new String[]{};',
    ),
    Mend("VERSION", RELEASE, VERSION),
)


def installed_version() -> str | None:
    try:
        return metadata.version("pydoop")
    except metadata.PackageNotFoundError:
        return None


def require_pydoop() -> None:
    version = installed_version()
    if version != VERSION:
        found = f"pydoop {version} lacks weipulse's mends" if version else "pydoop is not installed"
        raise PermanentError(f"{found}. Run `weipulse install-pydoop`.")


def install_pydoop(hadoop: Installation, rebuild: bool = False) -> bool:
    """Put pydoop into the running Python's environment; False if it was there already."""
    with FileLock(toolchain.cache_folder() / "pydoop.lock"):
        if installed_version() == VERSION and not rebuild:
            return False
        with progress.track("Building pydoop"):
            wheel = _cached_wheel(hadoop, rebuild)
            install = [*_installer(), "--no-deps", "--force-reinstall", str(wheel)]
            toolchain.run_tool(f"install pydoop into {sys.prefix}", install)
    importlib.invalidate_caches()
    return True


def _cached_wheel(hadoop: Installation, rebuild: bool) -> Path:
    built_for = f"{VERSION} {sysconfig.get_config_var('SOABI')} {hadoop.home} {hadoop.java_home}"
    digest = hashlib.sha256(built_for.encode()).hexdigest()[:12]
    folder = toolchain.cache_folder() / f"pydoop-{digest}"
    if rebuild or not folder.is_dir():
        toolchain.require(toolchain.missing_for_pydoop())
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            built = _build(hadoop, Path(scratch))
            shutil.rmtree(folder, ignore_errors=True)
            built.rename(folder)
    return next(folder.glob("*.whl"))


def _build(hadoop: Installation, scratch: Path) -> Path:
    """Give the folder with the wheel. The build tools stay out of the user's environment."""
    tools = scratch / "tools"
    toolchain.run_tool("fetch setuptools", [*_installer(), "--target", tools, *_BUILD_TOOLS])
    source = _fetch_source(scratch, {"PYTHONPATH": str(tools)})
    mend_source(source)
    environment = hadoop.environment
    toolchain.run_tool(
        f"build pydoop against {hadoop.home}",
        [sys.executable, "setup.py", "--quiet", "bdist_wheel"],
        source,
        environment
        | {
            "PATH": f"{hadoop.java_home / 'bin'}{os.pathsep}{environment['PATH']}",
            "PYTHONPATH": str(tools),
            "CFLAGS": f"-O2 -w {toolchain.compiler_flags()}",
            "CXXFLAGS": f"-O2 -w {toolchain.compiler_flags()}",
            "LDFLAGS": f"{os.environ.get('LDFLAGS', '')} -Wl,--no-as-needed -ltirpc",
            # Workers may run an older Java than this machine.
            "JDK_JAVAC_OPTIONS": "--release 8 -nowarn",
        },
    )
    return source / "dist"


def _fetch_source(scratch: Path, environment: dict[str, str]) -> Path:
    """pip checks the hash before it runs any of the code."""
    pinned = scratch / "pinned.txt"
    pinned.write_text(f"pydoop=={RELEASE} --hash=sha256:{SOURCE_SHA256}\n")
    download = ["download", "--no-deps", "--no-build-isolation", "--require-hashes", f"-r{pinned}"]
    toolchain.run_tool(
        "fetch pydoop's source", [sys.executable, "-m", "pip", *download], scratch, environment
    )
    with tarfile.open(scratch / f"pydoop-{RELEASE}.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(scratch)
    return scratch / f"pydoop-{RELEASE}"


def mend_source(source: Path) -> None:
    for mend in MENDS:
        file = source / mend.file
        text = file.read_text(encoding="utf-8")
        if mend.old not in text:
            raise PermanentError(f"{mend.file} is not as in pydoop {RELEASE}: no {mend.old!r}.")
        file.write_text(text.replace(mend.old, mend.new), encoding="utf-8")


def _installer() -> list[str]:
    """An environment made by uv has no pip, and one made by venv has no uv."""
    uv = [sys.executable, "-m", "uv"] if find_spec("uv") else ["uv"] if shutil.which("uv") else None
    if uv:
        return [*uv, "pip", "install", "--compile-bytecode", "--python", sys.executable]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    raise PermanentError(
        f"Installing pydoop needs pip or uv. Run `{sys.executable} -m ensurepip`, then try again."
    )
