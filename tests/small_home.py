"""A small home of generated data, with every analysis run on it, without Airflow."""

from datetime import date

import polars as pl

from weipulse.activity import steps as activity
from weipulse.demo.logs import write_logs
from weipulse.demo.posts import generate_posts
from weipulse.patterns import steps as patterns
from weipulse.report.steps import write_report
from weipulse.topics import steps as topics
from weipulse.weblogs.steps import import_logs
from weipulse.weibo.importers.steps import import_paths

DAY = date(2024, 3, 3)
# The most active user, whose name and first post are hostile.
BUSIEST = 7_000_000_000
SCRIPT = "<script>alert(1)</script>"


def write_inputs(folder, posts=240, lines=700):
    folder.mkdir(exist_ok=True)
    texts, labels = generate_posts(posts * 2, seed=1)
    pl.DataFrame({"label": labels, "text": texts})[posts:].write_csv(folder / "corpus.csv")
    row = pl.int_range(posts)
    pl.DataFrame({"text": [f"{SCRIPT}{texts[0]}", *texts[1:posts]]}).with_columns(
        uid=BUSIEST + (row % 4).sign() * (row % 13 + 1),
        time=pl.format("2024-03-0{} 1{}:00:00", row % 3 + 1, row % 10),
        likes=posts - row,
    ).with_columns(
        name=pl.when(uid=BUSIEST).then(pl.lit(f"={SCRIPT}")).otherwise(pl.format("用户{}", "uid"))
    ).write_csv(folder / "posts.csv")
    write_logs(folder / "logs", DAY, 3, lines, seed=1)
    return folder


def run_everything(workspace, inputs):
    window = workspace.days_ending_on(DAY, 3)
    import_paths(workspace, [inputs / "posts.csv"], group="fans")
    trained = topics.train(workspace, corpus=str(inputs / "corpus.csv"))
    topics.promote(workspace, topics.evaluate(workspace, trained))
    topics.classify(workspace, window)
    activity.merge_heaps(workspace, activity.count_and_heap(workspace, window))
    import_logs(workspace, [inputs / "logs"])
    mined = patterns.mine_groups(workspace, patterns.count_items(workspace, "main", window))
    patterns.publish_rules(workspace, patterns.audit(workspace, mined))
    write_report(workspace, window, dag="weibo_daily", run_id="manual+1", incomplete=["A captcha."])
