from weipulse.weibo.sources import SOURCES
from weipulse.weibo.sources.records import Event, Span

POST = Event(4512413447368168, 1669879400, 1591326665, 0, "短")
SPAN = Span(0, 1)


class Playback:
    """Stands in for the client, with one answer to every request."""

    def __init__(self, body, status=200):
        self.body, self.status = body, status

    def get(self, path, query, read):
        return read(self.status, self.body)


def answering(source, body, status=200):
    return SOURCES[source](Playback(body, status))
