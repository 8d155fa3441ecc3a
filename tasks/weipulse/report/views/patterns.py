"""Which pages go together, and what a site owner can do about it."""

from weipulse.patterns import results
from weipulse.patterns.results import Patterns
from weipulse.report import charts
from weipulse.report.content import Listing, Panel, View
from weipulse.report.selection import Selection

_EXAMPLE_PAGES = 12


def build(selection: Selection) -> View:
    found = results.latest(selection.snapshot, selection.site, selection.window)
    if found is None or found.day < selection.first_day:
        earlier = f" The nearest earlier result is for {found.window}." if found else ""
        return View(
            if_empty=f"No data: no patterns have been mined for {selection.window}.{earlier} "
            "Run `weblog_daily` for the last of these days, or `weipulse rules`."
        )
    facts = found.facts
    view = View(freshness=_freshness(selection, found))
    if found.is_stale:
        view.warnings.append(
            "Sessions have changed since they were mined. Run `weblog_daily` again."
        )
    if not facts["transactions"]:
        view.if_empty = " ".join(["No data.", *found.notes])
        return view
    view.freshness = " ".join([view.freshness, *found.notes])
    rules = found.rules()
    view.figures = {
        "transactions": facts["transactions"],
        "least count of a pattern": facts["min_count"],
        "frequent sets of pages": facts["itemsets"],
        "rules": len(rules),
    }
    view.blocks.append(
        Listing(
            "rules",
            "Rules",
            rules,
            "Visitors who saw the antecedent also saw the consequent. Click a heading to sort.",
            "No rule is confident enough. Try a lower support or confidence, or more days.",
            shown_rows=200,
            bar="confidence",
        )
    )
    if len(rules):
        explanation = "Arrows lead from pages seen to pages expected; thicker is more confident."
        graph = charts.rule_graph(rules)
        view.blocks.append(Panel("rule_graph", "The leading rules", graph, explanation, True))
    view.blocks += [
        _recommender(selection, found, half_width=bool(len(rules))),
        Listing(
            "links",
            "Links to add",
            found.links(),
            "Pages that are seen together, with no link observed from the first to the second.",
            "Every strongly associated pair of pages is linked already.",
            bar="confidence",
        ),
        Listing("sections", "Sections seen together", found.sections(), bar="confidence"),
    ]
    return view


def _freshness(selection: Selection, found: Patterns) -> str:
    audited = ", and audited" if found.is_by_dag else ""
    return f"Mined from {found.window} on {selection.local_time(found.published)}{audited}."


def _recommender(selection: Selection, found: Patterns, *, half_width: bool) -> Panel:
    table = found.recommendation_table
    popular = table.filter(table["seen"].list.len() == 0)["page"].head(_EXAMPLE_PAGES).to_list()
    data = {"popular": popular, "pages": selection.pages or popular[:1], "ask": found.recommend}
    explanation = "What to offer a visitor who has seen these pages."
    return Panel("recommender", "Try recommendations", data, explanation, half_width)
