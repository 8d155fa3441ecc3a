"""From stored sessions to published patterns: count items, mine groups, audit, publish.

Each step takes the dict of the one before, and adds to it.
"""

from typing import Any

import polars as pl

from weipulse.engine import JobResult
from weipulse.errors import PermanentError
from weipulse.patterns import tables
from weipulse.patterns.audit import AUDITED_PAGES, check_against_mlxtend
from weipulse.patterns.baskets import Baskets
from weipulse.patterns.item_counts import ItemCounts
from weipulse.patterns.jobs import CountItems
from weipulse.patterns.links import has_referrers, listed_links, suggest_links
from weipulse.patterns.mining import mine_counted
from weipulse.patterns.recommendations import recommendation_table
from weipulse.patterns.request import Request
from weipulse.patterns.rules import find_rules
from weipulse.patterns.sections import associate_sections
from weipulse.patterns.sessions import as_baskets, links_file, recipe, stored_days
from weipulse.patterns.thresholds import Share, parse_confidence, parse_support
from weipulse.store.parquet import read_parquet, write_parquet
from weipulse.store.snapshot import files_mark
from weipulse.store.weblog_tables import STEPS, TRANSACTIONS
from weipulse.window import Window, today_in
from weipulse.workspace import Workspace

# With no limit, a few visitors who share 20 pages would force up the support of the whole site.
_CHOSEN_LENGTH = 4
_STANDARD_DEVIATIONS = 3
_FEWEST_RULES, _MOST_RULES = 10, 1000


def count_items(
    ws: Workspace, site: str, window: Window, *, support: Share | None = None
) -> dict[str, Any]:
    settings, snapshot = ws.settings.patterns, ws.store.snapshot()
    support = settings.support if support is None else support
    window = stored_days(snapshot, site, window)
    plan = {
        "site": site,
        "window": window.to_json(),
        "files": snapshot.files(TRANSACTIONS, window, site=site),
        "support": None if support is None else str(parse_support(support)),
        # A support that the user gave is mined over every session, whatever comes of it.
        "longest": settings.longest_session if support is None else None,
        "scratch": ws.store.new_scratch("patterns"),
    }
    baskets = _baskets(plan)
    job = CountItems(baskets.column, baskets.longest)
    result = ws.runner.run(job, baskets.inputs) if baskets.inputs else JobResult({})
    counts = ItemCounts.from_job(result)
    _save(plan, "items", pl.DataFrame(counts.table))
    return plan | {
        "transactions": counts.transactions,
        "too_long": result.counters.get("too long", 0),
        "pages": counts.table.num_rows,
    }


def mine_groups(ws: Workspace, counted: dict[str, Any]) -> dict[str, Any]:
    settings = ws.settings.patterns
    request = Request(
        counted["support"],
        max_length=settings.max_length or (_CHOSEN_LENGTH if counted["support"] is None else None),
        max_itemsets=settings.max_itemsets,
        groups=settings.groups,
    )
    counts = ItemCounts(_load(counted, "items").to_arrow(), counted["transactions"])
    mined = mine_counted(ws.runner, _baskets(counted), counts, request, ws.settings.threads)
    _save(counted, "itemsets", mined.itemsets)
    return counted | {
        "min_count": mined.min_count,
        "max_length": request.max_length,
        "itemsets": mined.itemsets.height,
        "notes": mined.notes,
    }


def audit(ws: Workspace, mined: dict[str, Any]) -> dict[str, Any]:
    pages = _load(mined, "items")["item"].head(AUDITED_PAGES)
    agreed = check_against_mlxtend(
        _baskets(mined), pages, _load(mined, "itemsets"), mined["min_count"], mined["max_length"]
    )
    return mined | {"audited_itemsets": agreed}


def publish_rules(
    ws: Workspace, audited: dict[str, Any], *, confidence: Share | None = None
) -> dict[str, Any]:
    return _publish(ws, audited, confidence, tables.BY_DAG)


def mine_for_command(ws: Workspace, site: str, window: Window) -> None:
    """Replace the last command's result. The audit would double the time of a small query."""
    counted = count_items(ws, site, window)
    try:
        _publish(ws, mine_groups(ws, counted), None, tables.BY_COMMAND)
    finally:
        ws.store.remove_scratch(counted["scratch"])


def _publish(
    ws: Workspace, mined: dict[str, Any], confidence: Share | None, origin: str
) -> dict[str, Any]:
    site, window = mined["site"], Window.from_json(mined["window"])
    confidence = ws.settings.patterns.confidence if confidence is None else confidence
    day = window.last_day or today_in(window.zone)
    keys = {"site": site, "day": str(day), "origin": origin}
    made_with = recipe(ws, site, mined["support"], confidence)
    run = files_mark([mined["scratch"], made_with])
    earlier = ws.store.snapshot().partition(tables.RULES, **keys)
    if earlier and earlier.note["run"] == run:
        return keys | earlier.note["facts"]

    derived, notes = _derive(ws, mined, confidence)
    facts = {
        "window": str(window),
        "transactions": mined["transactions"],
        "min_count": mined["min_count"],
        "support_chosen": mined["support"] is None,
        "min_confidence": float(parse_confidence(confidence)),
        "itemsets": mined["itemsets"],
        "rules": derived[tables.RULES.name].height,
        "audited": "audited_itemsets" in mined,
    }
    note = {
        "facts": facts,
        "notes": notes,
        "window": mined["window"],
        "sessions": files_mark(mined["files"]),
        "recipe": made_with,
        "run": run,
    }
    with ws.store.lock("patterns"), ws.store.publish() as publication:
        replaced = ws.store.snapshot().partitions(tables.RULES, site=site, origin=origin)
        for table in tables.PUBLISHED:
            for partition in replaced if origin == tables.BY_COMMAND else ():
                publication.drop(table, partition.keys)
            content = derived[table.name]
            publication.replace(table, keys, content, note if table is tables.RULES else None)
    ws.store.remove_scratch(mined["scratch"])
    return keys | facts


def _derive(
    ws: Workspace, mined: dict[str, Any], confidence: Share
) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """Each table's rows by its name, and what a reader should know about them."""
    items, itemsets, total = _load(mined, "items"), _load(mined, "itemsets"), mined["transactions"]
    site, window = mined["site"], Window.from_json(mined["window"])
    steps = ws.store.snapshot().read(STEPS, window, site=site)
    known = listed_links(links_file(ws, site))
    rules, rule_notes = _rules(ws, mined, itemsets, confidence)
    derived = {
        tables.ITEMSETS.name: itemsets,
        tables.RULES.name: rules,
        tables.RECOMMENDATIONS.name: recommendation_table(itemsets, items, total),
        tables.LINKS.name: suggest_links(_baskets(mined), itemsets, total, steps, known),
        tables.SECTIONS.name: associate_sections(_baskets(mined), items, total),
    }
    notes = [*mined["notes"]] if total else [f"No sessions of {site} were found for {window}."]
    if mined["too_long"]:
        notes.append(
            f"Sessions with more than {mined['longest']} distinct pages, as crawlers have, were "
            f"left out: {mined['too_long']:,}."
        )
    if mined["max_length"] and (itemsets["items"].list.len() == mined["max_length"]).any():
        notes.append(f"Patterns have at most {mined['max_length']} pages.")
    if len(steps) and not has_referrers(steps):
        notes.append("The logs have no referrers, so any direct move is taken to follow a link.")
    return derived, notes + rule_notes


def _rules(
    ws: Workspace, mined: dict[str, Any], itemsets: pl.DataFrame, confidence: Share
) -> tuple[pl.DataFrame, list[str]]:
    def strongest_first(margin: float) -> pl.DataFrame:
        least, budget = parse_confidence(confidence), ws.settings.patterns.max_rules
        rules = find_rules(itemsets, mined["transactions"], least, False, budget, margin)
        return rules.sort("leverage", "confidence", descending=True, maintain_order=True)

    # A chosen support is low, and much of what reaches it is chance. A tiny site keeps it all.
    if mined["support"] is None:
        rules = strongest_first(_STANDARD_DEVIATIONS).head(_MOST_RULES)
        if len(rules) >= _FEWEST_RULES:
            kept = f"The strongest {len(rules):,} rules that are unlikely to be chance were kept."
            return rules, [f"{kept} Give a support to get them all."]
    return strongest_first(0), []


def _baskets(plan: dict[str, Any]) -> Baskets:
    return as_baskets(plan["files"], plan["longest"])


def _save(plan: dict[str, Any], name: str, rows: pl.DataFrame) -> None:
    write_parquet(f"{plan['scratch']}/{name}.parquet", rows.to_arrow())


def _load(plan: dict[str, Any], name: str) -> pl.DataFrame:
    try:
        return pl.DataFrame(read_parquet(f"{plan['scratch']}/{name}.parquet"))
    except FileNotFoundError:
        raise PermanentError(
            f"The {name} of this run are no longer kept. Run it again from the count of items."
        ) from None
