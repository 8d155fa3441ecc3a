"""Read a corpus into numbered terms. They are kept on disk, so it need not fit in memory."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from weipulse import progress
from weipulse.engine import FileRange, LocalRunner, Runner, Split
from weipulse.engine.threads import in_threads
from weipulse.errors import InputError
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.strings import as_texts, in_chunks
from weipulse.topics.language.terms import find_terms
from weipulse.topics.language.vocabulary import Rows, Vocabulary
from weipulse.topics.model_file import write_analyzer
from weipulse.topics.tables import EXCERPT_CHARACTERS
from weipulse.topics.training.counting import COUNTS, CountTerms
from weipulse.topics.training.duplicates import signatures

MOST_TOPICS = 200
# The column that tells which row of the corpus an example came from.
ROW = "row"
_MOST_TERMS = 2_000_000
# Training holds several matrices of terms by topics.
_MOST_CELLS = 24_000_000
_SMALL_CORPUS = 2000


@dataclass(frozen=True)
class Workshop:
    """Where training runs its job and keeps its working files."""

    runner: Runner = field(default_factory=LocalRunner)
    folder: Path | None = None


@dataclass(frozen=True)
class ReadCorpus:
    """`table` has the corpus's columns, with texts cut short. Texts with no word are left out."""

    analyzer: Analyzer
    vocabulary: Vocabulary
    rows: Rows
    signatures: np.ndarray
    table: pl.DataFrame
    wordless: int


def batches_of(corpus: str | pa.Table, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
    piece = FileRange(corpus) if isinstance(corpus, str) else corpus
    return map(pl.DataFrame, Split((piece,)).batches(columns, rows=1 << 15))


def read_terms(corpus: str | pa.Table, analyzer: Analyzer, workshop: Workshop) -> ReadCorpus:
    """`corpus` is a table, or a Parquet file, with the columns `text` and `topic` at least."""
    topics = pl.concat(
        [pl.Series(dtype=pl.String), *(b["topic"] for b in batches_of(corpus, ["topic"]))]
    )
    if topics.drop_nulls().n_unique() > MOST_TOPICS:
        raise InputError(
            f"The corpus has {topics.n_unique():,} different labels, and a model can have "
            f"{MOST_TOPICS}. Are texts and labels the right way round?"
        )
    vocabulary = _choose_vocabulary(corpus, topics, analyzer, workshop)

    def read(texts: pl.Series) -> tuple[Rows, np.ndarray, np.ndarray]:
        terms = find_terms(analyzer.tokens(texts))
        rows = vocabulary.rows(terms)
        return rows, vocabulary.has_evidence(rows), signatures(terms)

    tables, lengths, signed, offset = [], [np.zeros(1, np.int64)], [], 0
    with ExitStack() as stack:
        advance = stack.enter_context(progress.track("Reading the corpus", len(topics)))
        files = [stack.enter_context(tempfile.TemporaryFile(dir=workshop.folder)) for _ in range(2)]
        for batch in batches_of(corpus):
            parts = in_threads(read, in_chunks(as_texts(batch["text"])))
            for rows, kept, signature in parts:
                entries = np.repeat(kept, np.diff(rows.starts))
                files[0].write(rows.terms[entries].data)
                files[1].write(rows.counts[entries].data)
                lengths.append(np.diff(rows.starts)[kept])
                signed.append(signature[kept])
            advance(batch.height)
            batch, offset = batch.with_row_index(ROW, offset), offset + batch.height
            batch = batch.filter(np.concatenate([kept for _, kept, _ in parts]))
            # Joining makes a copy; a slice alone would keep the whole text alive.
            tables.append(batch.with_columns(pl.col("text").str.head(EXCERPT_CHARACTERS) + ""))
        starts = np.cumsum(np.concatenate(lengths))
        if not starts[-1]:
            raise InputError("No text in the corpus has a word to learn from.")
        for file in files:
            file.flush()
        terms, counts = (
            np.asarray(np.memmap(file, kind, "r+"))
            for file, kind in zip(files, (np.int32, np.uint8), strict=True)
        )
    table = pl.concat(tables)
    rows = Rows(starts, terms, counts)
    return ReadCorpus(
        analyzer, vocabulary, rows, np.concatenate(signed), table, len(topics) - table.height
    )


def _choose_vocabulary(
    corpus: str | pa.Table, topics: pl.Series, analyzer: Analyzer, workshop: Workshop
) -> Vocabulary:
    most_terms = min(_MOST_TERMS, _MOST_CELLS // max(1, topics.n_unique()))
    with tempfile.TemporaryDirectory(dir=workshop.folder) as folder:
        write_analyzer(analyzer, path := f"{folder}/analyzer.zip")
        job = CountTerms(path, most_terms, 1 if len(topics) < _SMALL_CORPUS else 2)
        try:
            counted = workshop.runner.run(job, [corpus]).read("terms", COUNTS)
        finally:
            workshop.runner.discard_uploads([path, corpus] if isinstance(corpus, str) else [path])
    return Vocabulary.choose(pl.DataFrame(counted), analyzer, most_terms)
