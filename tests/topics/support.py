import lzma
from datetime import UTC, date, datetime, timedelta
from functools import cache

import polars as pl

from weipulse.demo.posts import generate_posts
from weipulse.store.weibo_tables import EVENTS, MEMBERS
from weipulse.topics import steps
from weipulse.topics.model import TopicModel

DAY = date(2024, 3, 31)
SPORT = "女排姑娘夺得金牌，球迷都在聊比分"
FINANCE = "央行下调贷款利率，股市大盘涨停"


@cache
def small_model(method="learned"):
    return TopicModel.train(*generate_posts(400, seed=1), method=method)


def reference_corpus(shared_data, name, part):
    with lzma.open(shared_data / "text" / f"{name}.{part}.tsv.xz", "rt", newline="\n") as file:
        rows = [line.rstrip("\n").split("\t", 1) for line in file]
    return [text for _, text in rows], [label for label, _ in rows]


def write_corpus(path, texts, labels):
    pl.DataFrame({"text": texts, "label": labels}).write_csv(path)
    return path


def train_on(workspace, texts, labels, **options):
    corpus = write_corpus(workspace.settings.home / "corpus.csv", texts, labels)
    trained = steps.train(workspace, corpus=corpus, **options)
    return steps.promote(workspace, steps.evaluate(workspace, trained))


def store_day(workspace, posts, day=DAY):
    """Posts are texts, or dicts of the columns that matter; they come a minute apart from noon."""
    noon = datetime(day.year, day.month, day.day, 4, tzinfo=UTC)
    rows = [
        {
            "id": day.toordinal() * 10_000 + n,
            "uid": n % 7,
            "time": noon + timedelta(minutes=n % 600),
        }
        | {"kind": 0, "likes": n % 11}
        | (post if isinstance(post, dict) else {"text": post})
        for n, post in enumerate(posts)
    ]
    with workspace.store.publish() as publication:
        publication.replace(EVENTS, {"day": day}, pl.DataFrame(rows, pl.Schema(EVENTS.schema)))


def store_group(workspace, name, uids):
    with workspace.store.publish() as publication:
        publication.replace(MEMBERS, {"group": name}, pl.DataFrame({"uid": uids}))
