import polars as pl
import pyarrow as pa

from tests.patterns.support import SHOP, SHOP_STEPS
from weipulse import frequent_itemsets
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.links import listed_links, suggest_links
from weipulse.store.weblog_tables import STEPS

PRICES, GUIDE = "/shop/prices", "/docs/guide"


def suggested(steps, sessions=SHOP, known=None):
    moves = pl.DataFrame(steps, STEPS.schema, orient="row")
    itemsets = frequent_itemsets(sessions, min_count=3)
    baskets = Baskets([pa.table({"items": sessions})])
    return suggest_links(baskets, itemsets, len(sessions), moves, listed_links(known))


def test_the_evidence_has_direct_moves_and_the_usual_detour():
    rare_detour = [(GUIDE, "/x", 30, 30), ("/x", PRICES, 1, 1)]
    typed = [(GUIDE, PRICES, 2, 0), (GUIDE, PRICES, 1, 0)]
    found = suggested(SHOP_STEPS + rare_detour + typed)
    assert found.rows() == [(GUIDE, PRICES, 20, 20, 0.8, 4.0, 3, "/")]


def test_a_suggestion_points_the_way_that_most_visitors_go():
    sessions = [["/z", "/a"]] * 30 + [["/a", "/z"]] * 20 + [["/c", "/b"], ["/b", "/c"]] * 10
    found = suggested([], sessions + [["/"]] * 900).select("source", "target", "followed")
    assert found.rows() == [("/z", "/a", 30), ("/b", "/c", 10)]


def test_a_link_seen_either_way_rules_a_pair_out():
    assert suggested([*SHOP_STEPS, (PRICES, GUIDE, 1, 1)]).is_empty()
    assert suggested([*SHOP_STEPS, (GUIDE, PRICES, 1, 1)]).is_empty()


def test_without_referrers_any_move_counts_as_a_link():
    unreferred = [(source, target, count, 0) for source, target, count, _ in SHOP_STEPS]
    assert len(suggested(unreferred)) == 1
    assert suggested([*unreferred, (GUIDE, PRICES, 1, 0)]).is_empty()


def test_a_link_that_the_site_lists_is_not_suggested(tmp_path):
    (tmp_path / "links.csv").write_text(f"Target;Source\nhttps://example.org{PRICES};{GUIDE}\n")
    assert suggested(SHOP_STEPS, known=tmp_path / "links.csv").is_empty()


def test_plenty_of_evidence_outranks_a_few_perfect_visits():
    sessions = [["/a", "/b"]] * 3 + [["/c", "/d"]] * 80 + [["/c"], ["/d"]] * 20 + [["/"]] * 900
    assert suggested([], sessions)["source"].to_list() == ["/c", "/a"]
