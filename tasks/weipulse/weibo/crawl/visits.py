"""Read one member's days, and judge how fully each of them was seen."""

from collections.abc import Mapping
from datetime import date

from weipulse.weibo.crawl.reader import Reader
from weipulse.weibo.crawl.state import Staged
from weipulse.weibo.sources.records import Gap, Span

COMPLETE = "complete"
_NOT_OVER = Gap("capped", "the day was not over")


def visit(reader: Reader, uid: int, days: Mapping[date, Span]) -> Staged:
    """Rows of coverage and of gaps. A complete day is not read again, so it waits for its posts."""
    span = Span(days[min(days)].start, days[max(days)].end)
    timeline = reader.timeline(uid, span)
    gaps = [
        (post, kind, gap)
        for post in timeline.posts
        for kind, gap in reader.follow_up(post, span).items()
    ]
    coverage, gap_rows = [], []
    for day, (start, end) in days.items():
        own = [(post, kind, gap) for post, kind, gap in gaps if post.time < end]
        failed = next((gap for _, _, gap in own if gap.status == "blocked"), None)
        verdict = timeline.gap_since(start) or failed or (timeline.started < end and _NOT_OVER)
        coverage.append((str(day), uid, *(verdict or (COMPLETE, None))))
        gap_rows += [
            (str(day), None, uid, kind, post.id, *gap)
            for post, kind, gap in own
            if kind != "full_text" or post.time >= start
        ]
    return {"coverage": coverage, "gaps": gap_rows}
