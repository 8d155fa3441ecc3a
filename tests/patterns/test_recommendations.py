import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.patterns.support import by_definition
from weipulse import frequent_itemsets
from weipulse.patterns.recommendations import as_logged, recommend, recommendation_table

pages = st.sampled_from(["/a", "/b", "/c", "/d", "/e", "/f"])


@given(st.lists(st.lists(pages, min_size=1), min_size=1, max_size=30), st.sets(pages, max_size=3))
def test_a_page_scores_its_best_pattern_and_popular_pages_come_last(sessions, seen):
    singles = frequent_itemsets(sessions, min_count=1, max_length=1)
    items = singles.select(singles["items"].list.first().alias("item"), "count")
    table = recommendation_table(frequent_itemsets(sessions, min_count=2), items, len(sessions))
    counts, expected = by_definition(sessions, 2), {}
    for pattern, count in counts.items():
        if len(pattern) > 1 and len(unseen := set(pattern) - seen) == 1:
            score = count / (counts[tuple(page for page in pattern if page in seen)] + 1)
            expected[page] = max(score, expected.get(page := unseen.pop(), 0))

    found = recommend(table, sorted(seen), top=10)
    patterns, popular = found[: len(expected)], found[len(expected) :]
    assert dict(patterns.select("page", "score").rows()) == pytest.approx(expected)
    assert patterns["score"].is_sorted(descending=True)
    assert popular["page"].to_list() == [p for p in items["item"] if p not in {*seen, *expected}]
    assert found["basis"].to_list() == ["pattern"] * len(patterns) + ["popular"] * len(popular)


@pytest.mark.parametrize(
    "typed", ["/新闻?id=1", "新闻?id=1", " https://example.org/%E6%96%B0%E9%97%BB?id=1#top"]
)
def test_an_address_is_found_as_the_logs_have_it(typed):
    assert as_logged(typed) == "/新闻?id=1"
