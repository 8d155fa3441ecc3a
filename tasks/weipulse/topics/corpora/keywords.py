"""The file of topics and keywords from which a model grows when there are no labels."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weipulse.errors import InputError
from weipulse.settings import Settings
from weipulse.text import read_text

SHIPPED_KEYWORDS = Path(__file__).with_name("keywords.toml")
HOME_KEYWORDS = "topics.toml"
_SHAPE = '["体育"] and, below it, keywords = "足球 篮球"'


@dataclass(frozen=True)
class Topic:
    name: str
    keywords: list[str]
    examples: list[str]


def keywords_file(settings: Settings) -> Path:
    in_home = settings.home / HOME_KEYWORDS
    return settings.topics.keywords or (in_home if in_home.exists() else SHIPPED_KEYWORDS)


def read_keywords(path: Path) -> list[Topic]:
    text = "\n".join(read_text(path).replace("\xa0", " ").splitlines())
    # TOML wants quotes round a Chinese heading, which is easy to forget.
    text = re.sub(r"(?m)^[ \t]*\[([^\]\[\"'\n]+)\][ \t]*$", r'["\1"]', text)
    try:
        sections = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. A topic is {_SHAPE}.") from None
    topics = [_topic(name.strip(), section, path) for name, section in sections.items()]
    if len(topics) < 2:
        raise InputError(f"{path} needs at least two topics, each like {_SHAPE}.")
    return topics


def _topic(name: str, section: Any, path: Path) -> Topic:
    if not isinstance(section, dict) or not set(section) <= {"keywords", "examples"}:
        raise InputError(f"{path}: {name!r} may hold only keywords and examples, like {_SHAPE}.")

    def entries(key: str, separators: str) -> list[str]:
        given = section.get(key, [])
        listed = re.split(separators, given) if isinstance(given, str) else given
        if not isinstance(listed, list) or not all(isinstance(entry, str) for entry in listed):
            raise InputError(f"{path}: the {key} of {name!r} must be text, or a list of texts.")
        return [entry.strip() for entry in listed if entry.strip()]

    topic = Topic(name, entries("keywords", r"[\s,，、;；]"), entries("examples", r"\n"))
    if not topic.keywords:
        raise InputError(f"{path}: {name!r} has no keywords. Give it some, or remove it.")
    return topic
