"""The software that workers need, uploaded once for each version.

Packages are large and change seldom, so they are apart from weipulse's own code.
"""

import compileall
import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from importlib.util import cache_from_source, find_spec
from pathlib import Path

import pyarrow as pa
from packaging.requirements import Requirement

import weipulse
from weipulse.engine.hadoop.folders import WorkingFolder, short_hash
from weipulse.engine.hadoop.processor import python_version, record_compiled_target
from weipulse.engine.hadoop.transfer import Transfer
from weipulse.engine.job import Job
from weipulse.errors import PermanentError

log = logging.getLogger(__name__)

# All that a module which holds a job may import, with whatever these require.
WORKER_PACKAGES = (
    "chardet",
    "crawlerdetect",
    "filelock",
    "jieba",
    "numba",
    "numpy",
    "opencc",
    "polars",
    "pyarrow",
    "pyroaring",
    "rjieba",
)
# A NodeManager without Hadoop's native library starts a process for each file that it unpacks.
_LEFT_OUT = re.compile(r"^\.\./|/(tests|include|licenses|__pycache__)/|\.(pyi|pxd|pxi|pyx|h|c|cc)$")

# Files by their names in an archive.
Contents = dict[str, Path]


@dataclass(frozen=True)
class Software:
    """Paths on HDFS."""

    packages: str
    code: str
    pydoop_jar: str


def ship(
    job: Job, working: WorkingFolder, drafts: str, preinstalled: bool, check: Callable[[], None]
) -> Software:
    """With `preinstalled`, workers have the packages and are sent only pydoop and the code.

    `drafts` is a folder on HDFS for uploads under way.
    """

    def once(name: str, version: str, build: Callable[[Path], object]) -> str:
        folder = working.claim("software", f"{Path(name).stem}-{version}")
        if not working.files.exists(f"{folder}/{name}"):
            log.info("Uploading %s for the workers. This happens once for each version.", name)
            with tempfile.TemporaryDirectory() as scratch:
                build(Path(scratch, name))
                with pa.OSFile(f"{scratch}/{name}") as file:
                    Transfer(file, file.size(), drafts, lambda sent: check()).finish(
                        lambda digest: f"{folder}/{name}"
                    )
        return f"{folder}/{name}"

    installed = _with_requirements(WORKER_PACKAGES)
    records = [package.read_text("RECORD") or package.version for package in installed]
    pydoop_files = _files_under(pydoop_jar().parent)
    pydoop_version = short_hash(python_version(), _content_hash(pydoop_files))
    packages_version = short_hash(pydoop_version, _LEFT_OUT.pattern, *records)
    sources, warm_up = _sources_of(job), _warm_up_of(job)
    code_version = short_hash(packages_version, _content_hash(sources), warm_up)

    def build_packages(archive: Path) -> None:
        shipped = () if preinstalled else installed
        _write_archive(archive, pydoop_files | {n: p for d in shipped for n, p in _files_of(d)})

    return Software(
        once("packages.tar", pydoop_version if preinstalled else packages_version, build_packages),
        once("code.tar", code_version, lambda archive: _build_code(archive, sources, warm_up)),
        once("pydoop.jar", pydoop_version, lambda jar: shutil.copyfile(pydoop_jar(), jar)),
    )


def pydoop_jar() -> Path:
    found = find_spec("pydoop")
    if found is None or found.origin is None:
        raise PermanentError("pydoop is not installed: run `weipulse doctor`.")
    return Path(found.origin).with_name("pydoop.jar")


def _with_requirements(names: tuple[str, ...]) -> list[metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found[name] = metadata.distribution(name)
            for required in map(Requirement, found[name].requires or ()):
                if not required.marker or required.marker.evaluate({"extra": ""}):
                    waiting.append(required.name)
    return [found[name] for name in sorted(found)]


def _files_of(package: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    for file in package.files or ():
        if not _LEFT_OUT.search(str(file)):
            yield str(file), Path(file.locate())


def _files_under(package: Path, pattern: str = "*") -> Contents:
    paths = (p for p in package.rglob(pattern) if "__pycache__" not in p.parts and p.is_file())
    return {str(path.relative_to(package.parent)): path for path in sorted(paths)}


def _content_hash(contents: Contents) -> str:
    hashed = hashlib.sha256()
    for name, path in contents.items():
        hashed.update(f"\0{name}\0".encode() + path.read_bytes())
    return hashed.hexdigest()


def _sources_of(job: Job) -> Contents:
    """weipulse and, for a job that is defined elsewhere, its own package or module."""
    sources = _files_under(Path(weipulse.__file__).parent)
    module = type(job).__module__
    if module == "__main__":
        raise PermanentError(
            f"Workers cannot import {job.name}: move it from the script to a module."
        )
    path = Path(sys.modules[module].__file__ or "")
    depth = module.count(".") + (path.name == "__init__.py")
    if not depth:
        return sources | {path.name: path}
    return _files_under(path.parents[depth - 1], "*.py") | sources


def _warm_up_of(job: Job) -> str:
    """The module that compiles the kernels of the job's subject."""
    return ".".join([*type(job).__module__.split(".")[:2], "warmup"])


def _build_code(archive: Path, sources: Contents, warm_up: str) -> None:
    """Kernels are compiled in a copy, so that their cache is beside them even if ours is not."""
    copy = archive.with_suffix("")
    for name, path in sources.items():
        (copy / name).parent.joinpath("__pycache__").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy / name)
    subject = Path(*warm_up.split(".")).parent
    if f"{subject}/warmup.py" in sources:
        installed = sources[f"{subject}/warmup.py"].parent
        for cached in installed.rglob("*.nb[ic]"):
            target = copy / subject / cached.relative_to(installed)
            if target.parent.exists():
                shutil.copyfile(cached, target)
        _compile_kernels(copy, warm_up)
    record_compiled_target(copy)
    _write_archive(archive, {str(p.relative_to(copy)): p for p in copy.rglob("*") if p.is_file()})


def _compile_kernels(folder: Path, warm_up: str) -> None:
    finished = subprocess.run(
        [sys.executable, "-B", "-c", f"import {warm_up} as subject; subject.warm_up()"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": ""},
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        log.warning(
            "%s failed, so each task will compile for itself:\n%s", warm_up, finished.stderr
        )


def _write_archive(archive: Path, contents: Contents) -> None:
    """With bytecode, or every task would compile each module that it imports."""
    with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT, dereference=True) as tar:
        for name, path in contents.items():
            tar.add(path, name, filter=_anonymous)
            if path.suffix == ".py" and compileall.compile_file(path, quiet=2):
                tar.add(cache_from_source(str(path)), cache_from_source(name), filter=_anonymous)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member
