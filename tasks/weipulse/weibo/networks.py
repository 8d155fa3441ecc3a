"""The two networks as edge lists: who follows whom, and who reposts or comments on whom."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from weipulse.errors import InputError
from weipulse.store import Snapshot
from weipulse.store.weibo_tables import EVENTS, FOLLOWS, MEMBERS, USERS, Kind
from weipulse.tabular.export import FORMATS, write_table, write_whole
from weipulse.window import Window

_ENDS = ("source", "target")
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


@dataclass(frozen=True)
class Network:
    """`edges` has source, target and weight; `nodes` has uid and label."""

    edges: pl.DataFrame
    nodes: pl.DataFrame
    # Records that made no edge, by reason.
    left_out: dict[str, int]


def follow_network(snapshot: Snapshot, group: str | None = None) -> Network:
    follows = snapshot.read(FOLLOWS).select(source="follower", target="followed")
    follows, left_out = _between_members(follows, snapshot, group)
    return _with_nodes(follows.with_columns(weight=pl.lit(1, pl.Int64)), snapshot, left_out)


def response_network(snapshot: Snapshot, window: Window, group: str | None = None) -> Network:
    """An edge runs from whoever reposted or commented to the author of the post."""
    start, end = window.microseconds
    events = snapshot.read(EVENTS, window, ["id", "uid", "time", "kind", "target_id", "target_uid"])
    # Some sources name the post but not its author.
    authors = events.select(target_id="id", author="uid").unique("target_id", keep="none")
    responses = (
        events.filter(pl.col("kind") != Kind.POST)
        .filter(pl.col("time").dt.epoch("us").is_between(start, end, "left"))
        .join(authors, on="target_id", how="left")
        .select("kind", source="uid", target=pl.coalesce("target_uid", "author"))
    )
    responses, left_out = _between_members(responses, snapshot, group)
    edges = responses.group_by(_ENDS).agg(
        weight=pl.len(),
        reposts=(pl.col("kind") == Kind.REPOST).sum(),
        comments=(pl.col("kind") == Kind.COMMENT).sum(),
    )
    return _with_nodes(edges.cast(pl.Int64), snapshot, left_out)


def write_network(network: Network, path: Path) -> None:
    file_format = path.suffix.lower().lstrip(".")
    if file_format == "graphml":
        write_whole(path, _graphml(network).encode())
    elif file_format == "csv":
        # Only numbers, so nothing here needs the guards for spreadsheets that graph tools trip on.
        write_whole(path, network.edges.write_csv().encode())
    elif file_format in FORMATS:
        write_table(network.edges.cast(dict.fromkeys(_ENDS, pl.String)), path)
    else:
        raise InputError(
            f"Cannot tell how to write {path}: end it with .graphml, .csv, .xlsx or .parquet."
        )


def _between_members(
    pairs: pl.DataFrame, snapshot: Snapshot, group: str | None
) -> tuple[pl.DataFrame, dict[str, int]]:
    reasons = {
        "author_unknown": pl.col("target").is_null(),
        "to_themselves": pl.col("source") == pl.col("target"),
    }
    if group:
        if not snapshot.partition(MEMBERS, group=group):
            raise InputError(f"No members of a group {group!r} are stored. Crawl it first.")
        members = snapshot.read(MEMBERS, group=group)["uid"].implode()
        reasons["outside_the_group"] = ~pl.all_horizontal(pl.col(_ENDS).is_in(members))
    left_out = {}
    for reason, applies in reasons.items():
        kept = pairs.filter(~applies)
        if len(kept) < len(pairs):
            left_out[reason] = len(pairs) - len(kept)
        pairs = kept
    return pairs, left_out


def _with_nodes(edges: pl.DataFrame, snapshot: Snapshot, left_out: dict[str, int]) -> Network:
    uids = pl.concat([edges[end].rename("uid") for end in _ENDS]).unique().to_frame()
    named = uids.join(snapshot.read(USERS, columns=["uid", "name"]), on="uid", how="left")
    nodes = named.select("uid", label=pl.coalesce("name", pl.col("uid").cast(pl.String)))
    ordered = edges.sort("weight", *_ENDS, descending=[True, False, False])
    return Network(ordered, nodes.sort("uid"), left_out)


def _graphml(network: Network) -> str:
    measures = [name for name in network.edges.columns if name not in _ENDS]
    label = pl.col("label").str.replace_all(_NOT_IN_XML, "").str.replace_many(_XML_ESCAPES)
    node = pl.format('<node id="{}"><data key="label">{}</data></node>\n', "uid", label)
    data = "".join(f'<data key="{name}">{{}}</data>' for name in measures)
    edge = pl.format(f'<edge source="{{}}" target="{{}}">{data}</edge>\n', *_ENDS, *measures)
    return "".join(
        [
            '<?xml version="1.0" encoding="UTF-8"?>\n',
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n',
            '<key id="label" for="node" attr.name="label" attr.type="string"/>\n',
            *(f'<key id="{n}" for="edge" attr.name="{n}" attr.type="int"/>\n' for n in measures),
            '<graph edgedefault="directed">\n',
            network.nodes.select(node.str.join()).item(),
            network.edges.select(edge.str.join()).item(),
            "</graph>\n</graphml>\n",
        ]
    )
