"""Spare the processes that weipulse owns the collector's work on the libraries they load."""

import atexit
import gc


def collect_seldom() -> None:
    # At the usual 700, the collector would walk the libraries again and again while they load.
    gc.set_threshold(100_000)
    # Collecting them at exit would take a tenth of a short run.
    atexit.register(gc.freeze)
