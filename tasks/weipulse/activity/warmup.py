"""Compile the kernels of the heap jobs."""

from weipulse.activity.api import top_active


def warm_up() -> None:
    top_active({"uid": list(range(500)), "kind": ["post"] * 500})
