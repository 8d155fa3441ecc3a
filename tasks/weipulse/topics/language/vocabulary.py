"""The terms that a model knows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from weipulse.engine.kernels import kernel
from weipulse.topics.language import hashing
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.terms import CHARACTER, FORM, PAIR, SORT_SHIFT, Terms, find_terms

# Words that may help to weigh other evidence, but are none on their own.
FILLERS = (
    "的 了 是 在 我 你 他 她 它 这 那 有 和 就 也 都 不 很 好 吗 呢 吧 啊 呀 哦 嗯 哈 啦 哇 唉 嘛 "
    "我们 你们 这个 那个 什么 怎么 就是 真的 今天 好的 是的 我的 嗯嗯 哦哦 呵呵 嘿嘿 嘻嘻 "
    "哈哈 哈哈哈 哈哈哈哈 啊啊 啊啊啊 谢谢 转发 支持 the a of and is"
)
_LOOK_AHEAD = 16


class Rows(NamedTuple):
    """Each text's known terms by their numbers in the vocabulary, and how often each appears."""

    starts: np.ndarray
    terms: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class Vocabulary:
    """Words come first, then pairs, then characters; the commonest of each sort first."""

    hashes: np.ndarray
    # Whether a term is enough for a text to be given a topic.
    is_evidence: np.ndarray

    @classmethod
    def choose(cls, counted: pl.DataFrame, analyzer: Analyzer, most_terms: int) -> "Vocabulary":
        """From each `term` and the number of `texts` that hold it."""
        chosen = counted.sort("texts", "term", descending=True).head(most_terms)["term"].to_numpy()
        hashes = chosen[np.argsort((chosen >> SORT_SHIFT).astype(np.uint8), kind="stable")]
        fillers = find_terms(analyzer.tokens(pl.Series([FILLERS]))).hashes
        return cls(hashes, (hashes >> SORT_SHIFT < FORM) & ~np.isin(hashes, fillers))

    def __len__(self) -> int:
        return len(self.hashes)

    @cached_property
    def edges(self) -> np.ndarray:
        """The numbers of the first pair and of the first character."""
        return np.searchsorted(self.hashes >> SORT_SHIFT, np.array([PAIR, CHARACTER], np.uint64))

    def rows(self, terms: Terms) -> Rows:
        return _look_up(self._table, terms)

    def has_evidence(self, rows: Rows) -> np.ndarray:
        return _any_marked(rows, self.is_evidence)

    @cached_property
    def _table(self) -> np.ndarray:
        table = hashing.new_table(len(self))
        hashing.put_positions(table, self.hashes)
        return table


@kernel
def _look_up(table: np.ndarray, terms: Terms) -> Rows:
    hashes = terms.hashes
    starts = np.zeros(len(terms.starts), np.int64)
    known, counts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.uint8)
    filled = 0
    for text in range(len(starts) - 1):
        for at in range(terms.starts[text], terms.starts[text + 1]):
            hashing.fetch(table, hashes[min(at + _LOOK_AHEAD, len(hashes) - 1)])
            term = hashing.get(table, hashes[at])
            known[filled], counts[filled] = term, terms.counts[at]
            filled += term != hashing.ABSENT
        starts[text + 1] = filled
    return Rows(starts, known[:filled], counts[:filled])


@kernel
def _any_marked(rows: Rows, is_marked: np.ndarray) -> np.ndarray:
    found = np.zeros(len(rows.starts) - 1, np.bool_)
    for row in range(len(found)):
        for term in rows.terms[rows.starts[row] : rows.starts[row + 1]]:
            if is_marked[term]:
                found[row] = True
                break
    return found
