"""Choose the posts most worth labelling, and take their labels back from the sheet."""

import difflib
import heapq
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weipulse.errors import InputError
from weipulse.tabular.read import LINE, read_table
from weipulse.topics.corpora.labelled import Spellings, keep_complete
from weipulse.topics.language.terms import SORT_SHIFT, WORD, find_terms
from weipulse.topics.methods.examples import inverse_frequency
from weipulse.topics.model import TopicModel
from weipulse.topics.tables import REVIEWED, TOPICS_LOCK, UNCLASSIFIED
from weipulse.topics.training.duplicates import NO_WORDS, group_alike
from weipulse.workspace import Workspace

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The label for a post that belongs to none of the topics.
NO_TOPIC = UNCLASSIFIED
_SHEET_COLUMNS = ("topic", "suggested", "confidence", "text", "uid")
_LARGEST_SHEET_BYTES = 64 << 20
# Every pair of this many posts is compared.
_MOST_COMPARED = 8000
# A word in more than this share of the posts says little about which of them are alike.
_COMMON_WORD = 0.04
# A label's worth for its own post, beside its cosines with others.
_OWN_WORTH = 0.3


def choose_posts(model: TopicModel, posts: pl.DataFrame, count: int) -> pl.DataFrame:
    """A sheet of the posts that stand for the most others that no label stands for yet.

    This teaches more than the posts that the model doubts most, which are largely oddities.
    """
    posts = posts.gather_every(-(-posts.height // _MOST_COMPARED) or 1)
    examples, trained = model.contents.history
    labelled = trained[~examples["guessed"].to_numpy()]
    signed = model.signatures(posts["text"])
    groups = group_alike(np.concatenate([labelled, signed]))[len(labelled) :] - len(labelled)
    has_words = (signed != NO_WORDS).any(axis=1)
    open_posts = np.flatnonzero((groups == np.arange(len(groups))) & has_words)
    cosines = _cosines(model, posts["text"])
    chosen = posts[_cover(cosines, open_posts, np.flatnonzero(groups < 0), count)]
    sheet = chosen.hstack(model.predict(chosen["text"]).rename({"topic": "suggested"}))
    return sheet.with_columns(topic=pl.lit(None, pl.String)).select(_SHEET_COLUMNS)


def _cosines(model: TopicModel, texts: pl.Series) -> "csr_array":
    from scipy.sparse import csr_array

    terms = find_terms(model.contents.classifier.analyzer.tokens(texts))
    _, columns, holding = np.unique(terms.hashes, return_inverse=True, return_counts=True)
    is_telling = (holding > 1) & (holding <= max(10, _COMMON_WORD * len(texts)))
    values = (inverse_frequency(holding, len(texts)) * is_telling)[columns]
    values *= (terms.hashes >> SORT_SHIFT == WORD) * (1 + np.log(terms.counts, dtype=float))
    rows = np.repeat(np.arange(len(texts)), np.diff(terms.starts))
    values /= np.sqrt(np.bincount(rows, values**2) + 1e-12)[rows]
    vectors = csr_array((values, columns, terms.starts), (len(texts), len(holding)), np.float32)
    vectors.eliminate_zeros()
    return vectors @ vectors.T


def _cover(cosines: "csr_array", free: np.ndarray, done: np.ndarray, count: int) -> list[int]:
    """Greedily raise the sum, over all posts, of the cosine with the nearest labelled one."""
    nearest = np.zeros(cosines.shape[0], np.float32)

    def raised(post: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(cosines.indptr[post], cosines.indptr[post + 1])
        others = cosines.indices[span]
        worth = np.where(others == post, _OWN_WORTH, cosines.data[span])
        return others, np.maximum(worth - nearest[others], 0)

    for post in done:
        others, gains = raised(post)
        nearest[others] += gains
    # A post's gain only ever falls, so most need not be worked out again after each choice.
    waiting = [(-np.inf, post) for post in free.tolist()]
    chosen: list[int] = []
    while waiting and len(chosen) < count:
        _, post = heapq.heappop(waiting)
        others, gains = raised(post)
        if waiting and -gains.sum() > waiting[0][0]:
            heapq.heappush(waiting, (-gains.sum(), post))
        else:
            nearest[others] += gains
            chosen.append(post)
    return chosen


def is_sheet(path: Path) -> bool:
    if (
        path.suffix.lower() not in (".xlsx", ".xls", ".csv", ".tsv", ".parquet")
        or not path.is_file()
    ):
        return False
    if path.stat().st_size > _LARGEST_SHEET_BYTES:
        return False
    return {"topic", "suggested", "text"} <= set(read_table(path, header=_SHEET_COLUMNS).columns)


def read_sheet(path: Path, topics: list[str], dropped: Counter[str]) -> pl.DataFrame:
    rows = keep_complete(read_table(path, header=_SHEET_COLUMNS), dropped)
    if rows.is_empty():
        raise InputError(
            f"{path} has no labels yet. Write each post's topic in the column 'topic'."
        )
    known = [*topics, NO_TOPIC]
    rows = rows.with_columns(Spellings(known).unify(rows["topic"]))
    for line, topic in rows.filter(~pl.col("topic").is_in(known)).select(LINE, "topic").rows():
        close = difflib.get_close_matches(topic, known, n=1, cutoff=0.5)
        raise InputError(
            f"{path}, line {line}: {topic!r} is not a topic"
            + (f" (did you mean {close[0]}?)" if close else "")
            + f". Use one of {', '.join(known)}, or first add it to the keywords or the corpus."
        )
    uid = pl.col("uid") if "uid" in rows.columns else pl.lit(None)
    # A spreadsheet may have dressed the id up as an amount.
    digits = uid.cast(pl.String).str.replace_all(r"[.,]00?$|[^-\dE]", "")
    return rows.select("text", "topic", uid=digits.cast(pl.Int64, strict=False))


def remember(workspace: Workspace, sheets: list[pl.DataFrame]) -> pl.DataFrame:
    """Store the sheets' labels, and give all that are stored. A text's latest label holds."""
    with workspace.store.lock(TOPICS_LOCK):
        labels = pl.concat([workspace.store.snapshot().read(REVIEWED), *sheets])
        labels = labels.unique("text", keep="last").sort("text")
        if sheets:
            with workspace.store.publish() as publication:
                publication.replace(REVIEWED, {}, labels)
    return labels
