"""Compile every numba kernel into its cache: `python -m weipulse.warmup`."""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from weipulse.engine.threads import available_cores

_SUBJECTS = ("patterns", "weblogs", "topics", "activity")


def _warm_up(module: str) -> None:
    import_module(module).warm_up()


def warm_up() -> None:
    modules = [f"weipulse.{subject}.warmup" for subject in _SUBJECTS]
    # Compiling holds the interpreter's lock, so threads would not help.
    with ProcessPoolExecutor(min(available_cores(), len(modules)), get_context("spawn")) as pool:
        list(pool.map(_warm_up, modules))


if __name__ == "__main__":
    warm_up()
