"""The usual pipelines. Each is trained on a corpus, and gives a function from texts to labels."""

import re
import tempfile
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import rjieba
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelBinarizer, normalize
from sklearn.svm import LinearSVC

from benchmarks.topics.inputs import Corpus

Predict = Callable[[list[str]], Sequence[str]]
_NOISE = re.compile(r"https?://[a-z0-9./?=&_%-]+|@[\w-]+|&nbsp;?")
_HAN_RUN = re.compile("[一-鿕]+")


def _clean(text: str) -> str:
    return _NOISE.sub(" ", text.lower())


def _words(cut: Callable[[str], list[str]]) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=lambda text: cut(_clean(text)), sublinear_tf=True)


def jieba_knn(training: Corpus) -> Predict:
    import jieba

    jieba.setLogLevel("WARNING")
    knn = KNeighborsClassifier(
        40, weights="distance", metric="cosine", algorithm="brute", n_jobs=-1
    )
    return make_pipeline(_words(jieba.lcut), knn).fit(*training).predict


def rjieba_svc(training: Corpus) -> Predict:
    return make_pipeline(_words(rjieba.cut), LinearSVC()).fit(*training).predict


def rjieba_fasttext(training: Corpus) -> Predict:
    import fasttext

    def spaced(text: str) -> str:
        return " ".join(rjieba.cut(_clean(text))).replace("\n", " ")

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(
            f"__label__{topic} {spaced(text)}\n" for text, topic in zip(*training, strict=True)
        )
        file.flush()
        options = {"dim": 50, "epoch": 25, "lr": 1.0, "minn": 1, "maxn": 2, "bucket": 200_000}
        model = fasttext.train_supervised(file.name, thread=2, verbose=0, **options)

    def predict(texts: list[str]) -> list[str]:
        answers, _ = model.predict(list(map(spaced, texts)))
        return [labels[0].removeprefix("__label__") for labels in answers]

    return predict


def best_svc(training: Corpus) -> Predict:
    def folded(text: str) -> str:
        return _clean(unicodedata.normalize("NFKC", text))

    def words(text: str) -> list[str]:
        return [word for word in rjieba.cut(folded(text)) if any(map(str.isalpha, word))]

    def grams(text: str) -> list[str]:
        runs = _HAN_RUN.findall(folded(text))
        return [run[at : at + n] for run in runs for n in (1, 2) for at in range(len(run) - n + 1)]

    texts, labels = training
    topics = sparse.csr_array(LabelBinarizer().fit_transform(labels))
    blocks = [
        TfidfVectorizer(analyzer=each, sublinear_tf=True, norm=None) for each in (words, grams)
    ]
    matrices, relevances = [block.fit_transform(texts) for block in blocks], []
    for matrix in matrices:
        inside = ((matrix > 0).T @ topics).toarray()
        outside = inside.sum(axis=1, keepdims=True) - inside
        relevances.append(sparse.diags(np.log2(2 + inside / np.maximum(1, outside)).max(axis=1)))

    def joined(parts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        weighted = [normalize(part @ rf) for part, rf in zip(parts, relevances, strict=True)]
        return normalize(sparse.hstack(weighted))

    machine = LinearSVC().fit(joined(matrices), labels)
    return lambda texts: machine.predict(joined([block.transform(texts) for block in blocks]))
