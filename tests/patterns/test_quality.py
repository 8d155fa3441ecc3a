from benchmarks.patterns.quality import hit_rates, link_shares


def test_recommendations_beat_popularity_and_cosine_on_msweb(shared_data, home):
    rates = hit_rates(home, users=600)
    assert rates["weipulse"] > rates["item-to-item cosine"] > rates["popularity"] > 0.4


def test_link_suggestions_find_links_that_were_hidden_from_them(shared_data, home):
    among_suggestions, by_chance, already_there = link_shares(home).values()
    assert among_suggestions > 3 * by_chance > 0
    assert already_there < 0.2
