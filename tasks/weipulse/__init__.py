"""Who is most active in a Weibo community, what it talks about, and how visitors use a site."""

from typing import TYPE_CHECKING

from weipulse.errors import InputError, WeipulseError
from weipulse.lazy import lazy_names

if TYPE_CHECKING:
    from weipulse.activity.api import top_active
    from weipulse.patterns.api import association_rules, frequent_itemsets, to_mlxtend
    from weipulse.topics.model import TopicModel
    from weipulse.workspace import Workspace

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "TopicModel",
    "WeipulseError",
    "Workspace",
    "association_rules",
    "frequent_itemsets",
    "to_mlxtend",
    "top_active",
]
# `weipulse --help` and DAG parsing must load no numerical library.
__getattr__ = lazy_names(
    __name__,
    {
        "TopicModel": ".topics.model",
        "Workspace": ".workspace",
        "association_rules": ".patterns.api",
        "frequent_itemsets": ".patterns.api",
        "to_mlxtend": ".patterns.api",
        "top_active": ".activity.api",
    },
)


def __dir__() -> list[str]:
    return __all__
