"""The geometry of the three charts. Templates draw them as SVG, which needs no script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import polars as pl

_ROW = 26


def stacked_shares(shares: pl.DataFrame, order: Sequence[str]) -> dict[str, Any]:
    """From rows of `period`, `topic`, `posts` and `share`: one column a period, in percent."""
    columns = []
    for (period,), rows in shares.group_by("period", maintain_order=True):
        held = {row["topic"]: row for row in rows.iter_rows(named=True) if row["topic"]}
        columns.append({"period": period, "parts": [held[t] for t in order if t in held]})
    return {"columns": columns, "topics": list(order), "label_every": -(-len(columns) // 7)}


@dataclass(frozen=True)
class Node:
    label: str
    top: float
    height: float
    count: int

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


def flow(steps: pl.DataFrame, most: int = 16, height: int = 300) -> dict[str, Any]:
    """Ribbons from pages on the left to the next pages on the right, as thick as their counts."""
    moves = steps.head(most).select("source", "target", "count").rows()
    scale = height / sum(count for _, _, count in moves)
    left, right = (
        _stacked_nodes([(move[side], move[2]) for move in moves], scale) for side in (0, 1)
    )
    filled: Counter[tuple[int, str]] = Counter()
    ribbons = []
    for source, target, count in sorted(moves, key=lambda m: (left[m[0]].top, right[m[1]].top)):
        thickness, ends = count * scale, []
        for side, node in enumerate((left[source], right[target])):
            ends.append(node.top + filled[side, node.label] * scale + thickness / 2)
            filled[side, node.label] += count
        ribbons.append(
            {"source": source, "target": target, "count": count, "width": thickness, "ends": ends}
            | {"colour": list(left).index(source)}
        )
    bottom = max(node.top + node.height for node in (*left.values(), *right.values()))
    return {
        "left": left.values(),
        "right": right.values(),
        "ribbons": ribbons,
        "height": bottom + 12,
    }


def _stacked_nodes(counts: list[tuple[str, int]], scale: float) -> dict[str, Node]:
    totals: Counter[str] = Counter()
    for page, count in counts:
        totals[page] += count
    nodes, top = {}, 10.0
    for page, count in totals.most_common():
        nodes[page] = Node(page, top, count * scale, count)
        top += max(count * scale + 8, 20)
    return nodes


def rule_graph(rules: pl.DataFrame, most_pages: int = 16, most_arcs: int = 30) -> dict[str, Any]:
    """Pages in a column, and an arc from what a rule has seen to what it expects."""
    rows: dict[str, int] = {}
    arcs: dict[tuple[str, str], dict[str, Any]] = {}
    for rule in rules.head(10 * most_arcs).iter_rows(named=True):
        pages = dict.fromkeys([*rule["antecedent"], *rule["consequent"]])
        if len(rows | pages) > most_pages or len(arcs) >= most_arcs:
            continue
        for page in pages:
            rows.setdefault(page, _ROW * len(rows) + _ROW // 2)
        for source, target in product(rule["antecedent"], rule["consequent"]):
            arcs.setdefault((source, target), {"from": rows[source], "to": rows[target]} | rule)
    return {"pages": rows, "arcs": arcs.values(), "height": _ROW * len(rows)}
