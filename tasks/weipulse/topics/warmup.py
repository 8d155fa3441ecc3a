"""Compile every kernel of topics, by using each method once on a few texts."""

import polars as pl

from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.model import TopicModel


def warm_up() -> None:
    texts, labels = (
        ["足球比赛", "篮球比赛", "股票上涨", "基金上涨"],
        ["体育", "体育", "财经", "财经"],
    )
    for method in ("learned", "classic", "bayes"):
        TopicModel.train(texts, labels, method=method).evaluate(texts, labels)
    Analyzer.standard(user_words={"云原生": None, "c++": None}).tokens(
        pl.Series(texts)
    ).telling_words()
