"""Who is most active in a Weibo community, what it talks about, and how visitors use a site."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `weipulse --help` and DAG parsing load no numerical library.
_PUBLIC = {
    "TopicModel": "weipulse.topics.model",
    "WeipulseError": "weipulse.errors",
    "association_rules": "weipulse.patterns.api",
    "frequent_itemsets": "weipulse.patterns.api",
    "to_mlxtend": "weipulse.patterns.api",
    "top_active": "weipulse.activity.api",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'weipulse' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return __all__
