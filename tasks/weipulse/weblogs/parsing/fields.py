"""The parts of a line that matter, and what can become of a line."""

from enum import IntEnum


class Field(IntEnum):
    IGNORED = 0
    LINE = 1
    CLIENT = 2
    FORWARDED = 3
    LOGIN = 4
    COOKIE = 5
    HOST = 6
    DATE = 7
    TIME = 8
    REQUEST = 9
    METHOD = 10
    TARGET = 11
    QUERY = 12
    STATUS = 13
    REFERRER = 14
    AGENT = 15


class Verdict(IntEnum):
    """A line gets the last that applies of those up to `BOT_AGENT`. Stored by lower-case name."""

    PAGE = 0
    STATIC = 1
    REDIRECT = 2
    ERROR = 3
    METHOD = 4
    ROBOTS_TXT = 5
    OTHER_HOST = 6
    BAD_REQUEST = 7
    IGNORED_PAGE = 8
    BOT_AGENT = 9
    # A line that an earlier file has already given.
    COPY = 10
    # A comment or an empty line.
    SKIPPED = 11
    UNKNOWN_FORMAT = 12
    BAD_TIME = 13
    BAD_STATUS = 14
    TOO_LONG = 15


VERDICT_NAMES = [verdict.name.lower() for verdict in Verdict]
