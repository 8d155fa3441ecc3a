"""The fields of the trigger forms. Each may be left empty, and then the settings apply."""

from typing import Any

from airflow.sdk import Param


def _optional(
    kind: str, title: str, meaning: str, if_empty: str = "as in the settings", **limits: Any
) -> Param:
    description = f"{meaning} If empty: {if_empty}."
    return Param(None, type=["null", kind], title=title, description=description, **limits)


def _choice(title: str, description: str, *choices: str) -> Param:
    shown = {"null": "(empty)"} | {choice: choice for choice in choices}
    return _optional("string", title, description, enum=[None, *choices], values_display=shown)


_FIELDS = {
    "day": _optional(
        "string",
        "Day",
        "The last day to analyse.",
        "the day before the logical date",
        format="date",
    ),
    "window": _optional(
        "integer",
        "Window",
        "How many days to analyse, ending on Day.",
        "1 for Weibo, and as in the settings for logs",
        minimum=1,
        maximum=36_600,
    ),
    "group": _optional("string", "Group", "One group of users.", "everyone, and each group"),
    "site": _optional("string", "Site", "One website.", "each site"),
    "top": _optional("integer", "Top m", "How many users a ranking holds.", minimum=1),
    "k": _optional("integer", "Neighbours (k)", "How many examples vote on a topic.", minimum=1),
    "support": _optional(
        "number",
        "Minimum support",
        "The share of transactions that a set of pages must be in, such as 0.01.",
        exclusiveMinimum=0,
        maximum=1,
    ),
    "confidence": _optional(
        "number",
        "Minimum confidence",
        "How often a rule must hold, such as 0.5.",
        minimum=0,
        maximum=1,
    ),
    "corpus": _optional(
        "string",
        "Corpus",
        "The path of the labelled posts: absolute, or from the home.",
    ),
    "method": _choice("Method", "How the classifier works.", "learned", "classic", "bayes"),
    "engine": _choice("Engine", "Where jobs run.", "local", "hadoop"),
}


def form(*names: str) -> dict[str, Param]:
    return {name: _FIELDS[name] for name in names}
