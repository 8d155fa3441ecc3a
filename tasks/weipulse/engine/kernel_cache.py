"""numba's disk cache with three changes. They use its internals, hence the narrow version range."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])
_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (weipulse[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cached(compiled: F) -> F:
    """Use in place of `cache=True`, on a function that numba has wrapped."""
    if isinstance(compiled, Dispatcher):
        vars(compiled)["_cache"] = _KernelCache(compiled.py_func)
    return compiled


class _LeanResults(CompileResultCacheImpl):
    def reduce(self, compiled: Any) -> tuple:
        """Leave out helpers' empty environments: loading one imports its module, even SciPy."""
        *parts, environments = super().reduce(compiled)
        return *parts, tuple(each for each in environments if each.consts)


class _KernelCache(FunctionCache):
    _impl_class = _LeanResults

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba notices a change only in the kernel's own file, though it also compiles in the
        # helpers and constants that the file imports.
        self._cache_file._source_stamp = _stamp(function.__module__), self._cache_file._source_stamp

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """numba would first import its whole compiler and SciPy, a third of a short command."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)
        return None


@cache
def _stamp(module: str) -> str:
    """A digest of the module and all that it imports from its own subject."""
    subject = ".".join(module.split(".")[:2])
    reached, waiting = {"weipulse.engine.kernels", __name__}, [module]
    while waiting:
        if (name := waiting.pop()) not in reached and name.startswith(subject):
            reached.add(name)
            for package, names in _IMPORT.findall(_source(name)):
                waiting += [package, *(f"{package}.{n}" for n in re.findall(r"\w+", names))]
    return hashlib.sha256("".join(map(_source, sorted(reached))).encode()).hexdigest()


@cache
def _source(module: str) -> str:
    """Empty for a name that is not a module."""
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    found = [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
    return found[0].read_text("utf-8") if found else ""
