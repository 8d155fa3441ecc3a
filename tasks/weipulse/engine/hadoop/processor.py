"""Make sure that what was compiled where a job is submitted also runs on a worker."""

import json
import os
import platform
from pathlib import Path

_TARGET_FILE = "compiled-for.json"
_TARGET_VARIABLES = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")


def python_version() -> str:
    major, minor, _ = platform.python_version_tuple()
    return f"Python {major}.{minor} for {platform.system()} {platform.machine()}"


def compiled_target() -> dict[str, str]:
    """The processor that numba compiles for here, which is part of its cache's keys."""
    from llvmlite import binding

    name = os.environ.get("NUMBA_CPU_NAME", binding.get_host_cpu_name())
    features = "" if name == "generic" else binding.get_host_cpu_features().flatten()
    chosen = name, os.environ.get("NUMBA_CPU_FEATURES", features)
    return dict(zip(_TARGET_VARIABLES, chosen, strict=True))


def record_compiled_target(code_folder: Path) -> None:
    (code_folder / _TARGET_FILE).write_text(json.dumps(compiled_target()))


def adopt_compiled_target() -> None:
    """A worker whose processor can do all that the shipped kernels need does not compile again.

    Call this before numba is imported.
    """
    shipped = json.loads((Path(__file__).parents[3] / _TARGET_FILE).read_text())
    if _abilities(shipped) <= _abilities(compiled_target()):
        os.environ.update(shipped)


def _abilities(target: dict[str, str]) -> set[str]:
    return {name for name in target["NUMBA_CPU_FEATURES"].split(",") if name.startswith("+")}
