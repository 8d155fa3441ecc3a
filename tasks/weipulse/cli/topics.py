"""`weipulse topics`: train a model, measure it, classify posts, and review them."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from weipulse.cli.options import Engine, GroupName, Home, Json, Out, Since, Until, open_workspace
from weipulse.cli.output import show
from weipulse.errors import InputError

if TYPE_CHECKING:
    from weipulse.window import Window
    from weipulse.workspace import Workspace

app = typer.Typer()
topics = typer.Typer(help="What the posts are about.", no_args_is_help=True)
app.add_typer(topics, name="topics")

K = Annotated[int | None, typer.Option("--k", "-k", help="How many neighbours vote.")]
Method = Annotated[
    str | None, typer.Option(metavar="learned|classic|bayes", help="How to classify.")
]
Texts = Annotated[
    Path | None, typer.Argument(help="A table, or a text on each line; stored posts if left out.")
]


@topics.command()
def train(
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(help="Labelled tables, folders or zip files, and sheets from `review`."),
    ] = None,
    method: Method = None,
    k: K = None,
    keywords: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Grow a model from these keywords.")
    ] = None,
    posts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Grow it over these posts, not stored ones.")
    ] = None,
    if_no_worse: Annotated[
        bool, typer.Option("--if-no-worse", help="Keep the model in use if the new one is worse.")
    ] = False,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Train a model and put it to use. With no corpus at all, it grows from keywords."""
    from weipulse.topics import results, steps

    workspace = open_workspace(home=home, engine=engine)
    trained = steps.train(
        workspace,
        corpus=[path.absolute() for path in corpus or ()],
        method=method,
        k=k,
        keywords=keywords and keywords.absolute(),
        posts=posts and posts.absolute(),
    )
    outcome = steps.promote(workspace, steps.evaluate(workspace, trained), force=not if_no_worse)
    notes = [outcome.pop("reason")]
    if not outcome["no_worse"] and outcome["promoted"]:
        notes.append("`weipulse topics restore` brings the earlier model back.")
    if in_use := results.model(workspace.store.snapshot()):
        notes.append(f"Now in use: {in_use['description']}")
    shown = (
        outcome
        if as_json
        else {n: v for n, v in outcome.items() if v not in (None, 0) or v is False}
    )
    show(shown, as_json=as_json, out=out, notes=notes)


@topics.command()
def evaluate(
    corpus: Annotated[
        Path | None,
        typer.Argument(help="Labelled texts; the model's cross-validation if left out."),
    ] = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Measure the model in use, beside naive Bayes. With no model, cross-validate the corpus."""
    import polars as pl

    quality, notes = _measure(open_workspace(home=home), corpus)
    classes, sweep = pl.DataFrame(quality.pop("classes")), pl.DataFrame(quality.pop("sweep"))
    counts = quality.pop("confusion")
    answers = [*classes["topic"], "(none)"]
    confusion = pl.DataFrame(counts, answers, orient="row").insert_column(
        0, classes["topic"].alias("true \\ given")
    )
    tables = {"classes": classes, "confusion": confusion, "sweep": sweep}
    show(quality, tables, as_json=as_json, out=out, notes=notes)


def _measure(workspace: "Workspace", corpus: Path | None) -> tuple[dict[str, Any], list[str]]:
    import polars as pl

    from weipulse.topics import results, stored
    from weipulse.topics.corpora.labelled import Spellings, read_corpus
    from weipulse.topics.model import TopicModel

    snapshot = workspace.store.snapshot()
    if corpus is None:
        about = stored.required_model(snapshot).note
        if about["quality"] is None:
            raise InputError("The model in use has had no labels to be measured on. Give a corpus.")
        return about["quality"], [results.describe(about)]
    in_use, dropped = stored.current_model(snapshot), Counter[str]()
    known = in_use.note["topics"] if in_use else []
    rows = pl.concat(read_corpus(corpus, dropped, Spellings(known)))
    if in_use is None:
        settings = workspace.settings.topics
        choices = settings.model_dump(include={"method", "k", "segmenter", "user_dictionaries"})
        quality = TopicModel.train(rows["text"], rows["topic"], **choices).about["quality"]
        notes = ["No model is in use, so the corpus was cross-validated."]
    else:
        quality, notes = TopicModel.load(in_use.files[0]).evaluate(rows["text"], rows["topic"]), []
        if quality["seen"]:
            notes.append(
                f"Texts with a near-duplicate in training ({quality['seen']:,}) flatter the "
                "accuracy. The unseen accuracy leaves them out."
            )
        if unknown := sorted(set(rows["topic"].unique()) - set(known)):
            notes.append(f"The model lacks these topics, so gets them wrong: {', '.join(unknown)}.")
    return quality | {"dropped": dict(+dropped)}, notes


@topics.command()
def classify(
    file: Texts = None,
    since: Since = None,
    until: Until = None,
    k: K = None,
    neighbours: Annotated[
        int, typer.Option(min=0, max=100, help="With a file: show this many nearest examples.")
    ] = 0,
    engine: Engine = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Give a topic to each text of a file, or to the stored posts."""
    from weipulse.topics import results, steps

    if (since or until) if file else neighbours:
        raise InputError("--since and --until are for stored posts, and --neighbours for a file.")
    workspace = open_workspace(home=home, engine=engine)
    if file is None:
        window = workspace.window(since, until)
        steps.classify(workspace, window, k=k)
        _show_shares(workspace, window, None, None, as_json, out)
        return
    from weipulse.topics.corpora.columns import read_texts
    from weipulse.topics.model import TopicModel

    rows = read_texts(file)
    model, notes = steps.model_in_use(workspace)
    if neighbours:
        settings = workspace.settings.topics
        decided = TopicModel.load(model.files[0]).predict(
            rows["text"],
            k=k or settings.k,
            neighbours=neighbours,
            least_confidence=settings.least_confidence,
        )
    else:
        decided = steps.classify_texts(workspace, model, rows["text"], k=k)
    table = rows.drop("text").hstack(decided).with_columns(rows["text"])
    facts = {"texts": table.height, "unclassified": (table["topic"] == results.UNCLASSIFIED).sum()}
    notes = notes or [results.describe(model.note)]
    show(facts, {"results": table}, as_json=as_json, out=out, notes=notes)


@topics.command()
def shares(
    since: Since = None,
    until: Until = None,
    group: GroupName = None,
    by: Annotated[Literal["day", "week"] | None, typer.Option(help="A share for each.")] = None,
    home: Home = None,
    as_json: Json = False,
    out: Out = None,
) -> None:
    """Each topic's share of the classified posts, its words, its top posts, and any jumps."""
    from weipulse.store.weibo_tables import MEMBERS

    workspace = open_workspace(home=home)
    if group and workspace.store.snapshot().partition(MEMBERS, group=group) is None:
        raise InputError(f"No members are stored for the group {group!r}. Crawl it first.")
    _show_shares(workspace, workspace.window(since, until), group, by, as_json, out)


def _show_shares(
    workspace: "Workspace",
    window: "Window",
    group: str | None,
    by: Literal["day", "week"] | None,
    as_json: bool,
    out: Path | None,
) -> None:
    from weipulse.topics import results

    snapshot = workspace.store.snapshot()
    tables = {
        "shares": results.shares(snapshot, window, group=group, by=by),
        "jumps": results.jumps(snapshot, window, group=group),
        "words": results.words(snapshot, window, group=group),
        "top_posts": results.top_posts(snapshot, window, group=group),
    }
    if not as_json:
        tables["words"] = tables["words"].group_by("topic", maintain_order=True).agg("word")
    in_use = results.model(snapshot)
    notes = [in_use["description"]] if in_use else []
    facts = {"window": str(window), "posts": tables["shares"]["posts"].sum()}
    notes += results.freshness(snapshot, window, group)["notes"]
    show(facts, tables, as_json=as_json, out=out, notes=notes)


@topics.command()
def review(
    file: Texts = None,
    count: Annotated[int, typer.Option(min=1, help="How many posts to choose.")] = 500,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The sheet to write: .xlsx or .csv.")
    ] = Path("review.xlsx"),
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Write the posts most worth labelling to a spreadsheet."""
    from weipulse.tabular.export import write_table
    from weipulse.topics import steps
    from weipulse.topics.model import TopicModel
    from weipulse.topics.posts import unlabelled_posts
    from weipulse.topics.review import NO_TOPIC, choose_posts

    if out.exists():
        raise InputError(f"{out} exists, and may hold labels. Choose another name with --out.")
    workspace = open_workspace(home=home)
    model, notes = steps.model_in_use(workspace)
    grown_over = model.note["sources"]["posts"]
    posts = unlabelled_posts(workspace.store.snapshot(), file or (grown_over and Path(grown_over)))
    sheet = choose_posts(TopicModel.load(model.files[0]), posts, count)
    if sheet.is_empty():
        raise InputError("There are no unlabelled posts to review. Import some, or give a file.")
    write_table(sheet, out)
    notes.append(
        f"Write each post's topic in the first column ('{NO_TOPIC}' if none fits; rows left "
        f"empty are passed over), then run `weipulse topics train {out}`."
    )
    facts = {"sheet": str(out), "posts": sheet.height, "topics": model.note["topics"]}
    show(facts, as_json=as_json, notes=notes)


@topics.command()
def keywords(home: Home = None, as_json: Json = False, out: Out = None) -> None:
    """Show the topics and keywords, and put a copy in the home to edit."""
    import polars as pl

    from weipulse.tabular.export import write_whole
    from weipulse.topics.corpora.keywords import (
        HOME_KEYWORDS,
        SHIPPED_KEYWORDS,
        keywords_file,
        read_keywords,
    )

    settings = open_workspace(home=home).settings
    if (path := keywords_file(settings)) == SHIPPED_KEYWORDS:
        write_whole(path := settings.home / HOME_KEYWORDS, SHIPPED_KEYWORDS.read_bytes())
    table = pl.DataFrame({"topic": t.name, "keywords": t.keywords} for t in read_keywords(path))
    notes = [f"Edit the file, then run `weipulse topics train --keywords {path}`."]
    show({"file": str(path)}, {"topics": table}, as_json=as_json, out=out, notes=notes)


@topics.command()
def restore(home: Home = None, as_json: Json = False) -> None:
    """Go back to the model that was in use before this one."""
    from weipulse.topics import results, stored

    store = open_workspace(home=home).store
    stored.restore_previous(store)
    about = stored.required_model(store.snapshot()).note
    facts = {name: about[name] for name in ("id", "kind", "method", "trained")}
    show(facts, as_json=as_json, notes=[f"Now in use: {results.describe(about)}"])
