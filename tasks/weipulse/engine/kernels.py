"""The one way that hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

log = logging.getLogger(__name__)
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Free of the interpreter's lock, so threads run in parallel, and cached on disk.

    The cache only notices changes to a kernel's own file, not to kernels that it calls elsewhere.
    """
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def inlined(function: F) -> F:
    """A small helper that only kernels call."""
    return cast(F, numba.njit(nogil=True, forceinline=True, error_model="numpy")(function))


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("weipulse"):
            self.given = True
            log.warning("Compiling weipulse's inner loops. This happens once after installing.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
