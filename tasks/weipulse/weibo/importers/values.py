"""Read the values of records from their fields, which are text. Null stands for unreadable."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from weipulse.store.weibo_tables import Kind
from weipulse.weibo.ids import (
    PSEUDONYMS,
    SMALLEST_ID,
    ids_from_bids,
    parse_ids,
    pseudonym_of,
    pseudonyms_from_hashes,
)
from weipulse.weibo.spellings import fill_unparsed

ROUNDED = r"^\s*\d(\.\d+)?[eE]\+?\d+\s*$"
_UID_IN_URL = r"weibo\.(?:com|cn)/+(?:u/|profile/)?(\d+)(?:[/?#\s]|$)"
_BID_AS_ID = r"^\W*[a-zA-Z][0-9a-zA-Z]{8}\s*$"
_NO_VALUE = ["", "n/a", "#n/a", "na", "nan", "null", "none"]
_KINDS = {
    word: int(kind)
    for kind, words in {
        Kind.POST: "0 post posts original status tweet weibo 原创 原创微博 微博 发布 发帖 发博",
        Kind.REPOST: "1 repost reposts retweet forward share 转发 转发微博",
        Kind.COMMENT: "2 comment comments reply 评论 回复",
    }.items()
    for word in words.split()
}
_FLAGS = {
    **dict.fromkeys(("true", "1", "yes", "y", "是"), True),
    **dict.fromkeys(("false", "0", "no", "n", "否"), False),
}
_GENDERS = {"m": "m", "male": "m", "男": "m", "f": "f", "female": "f", "女": "f"}


def nulls(fields: pl.DataFrame, kind: pl.DataType | type[pl.DataType]) -> pl.Series:
    return pl.Series(dtype=kind).clear(len(fields))


def field(fields: pl.DataFrame, name: str) -> pl.Series:
    return fields[name] if name in fields else nulls(fields, pl.String)


def _words(texts: pl.Series, meanings: Mapping[str, Any], kind: type[pl.DataType]) -> pl.Series:
    distinct = texts.unique().drop_nulls()
    words = distinct.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    words = words.str.strip_suffix(".0").str.strip_chars_end(".。")
    values = words.replace_strict(meanings, default=None, return_dtype=kind)
    return values.gather(texts.cast(pl.Enum(distinct)).to_physical()).alias(texts.name)


def flags(texts: pl.Series) -> pl.Series:
    return _words(texts, _FLAGS, pl.Boolean)


def genders(texts: pl.Series) -> pl.Series:
    return _words(texts, _GENDERS, pl.String)


def trimmed(texts: pl.Series) -> pl.Series:
    texts = texts.str.strip_chars()
    is_empty = texts.str.len_bytes() == 0
    return texts.set(is_empty, None) if is_empty.any() else texts


def user_ids(texts: pl.Series) -> pl.Series:
    uids = parse_ids(texts)
    if uids.null_count() == texts.null_count():
        return uids
    # Tables that weipulse wrote may hold pseudonyms.
    signed = texts.str.strip_chars().cast(pl.Int64, strict=False)
    return uids.fill_null(signed.set(signed > PSEUDONYMS, None))


def uids(fields: pl.DataFrame) -> pl.Series:
    found = user_ids(field(fields, "uid"))
    if "url" in fields:
        found = found.fill_null(parse_ids(fields["url"].str.extract(_UID_IN_URL)))
    if "uid_hash" in fields:
        found = found.fill_null(pseudonyms_from_hashes(fields["uid_hash"]))
    if "uid_name" in fields:
        names = trimmed(fields["uid_name"])
        names = names.set(names.str.to_lowercase().is_in(_NO_VALUE), None)
        found = fill_unparsed(found, names, pseudonym_of)
    return found.fill_null(fields["file_uid"]) if "file_uid" in fields else found


def post_ids(fields: pl.DataFrame, id_field: str, bid_field: str) -> tuple[pl.Series, pl.Series]:
    """Weibo's ids, and which of the null ones a spreadsheet has rounded beyond rebuilding."""
    if id_field not in fields and bid_field not in fields:
        return nulls(fields, pl.Int64), nulls(fields, pl.Boolean).fill_null(False)
    texts = field(fields, id_field)
    ids = parse_ids(texts)
    ids = ids.set(ids < SMALLEST_ID, None)
    unread = ids.is_null() if bid_field in fields else ids.is_null() & texts.is_not_null()
    # A spreadsheet keeps 15 digits, and writes 0 for the 16th.
    ends_in_zero = ids % 10 == 0
    doubtful = (unread | ((ids >= 10**15) & ends_in_zero)).arg_true()
    stated = ids.gather(doubtful)
    written = texts.gather(doubtful.set(stated.is_not_null(), None))
    if bid_field in fields:
        rebuilt = ids_from_bids(fields[bid_field].gather(doubtful))
    else:
        rebuilt = ids_from_bids(written.set(~written.str.contains(_BID_AS_ID), None))
    # A bid that is far from the stated id belongs to some other post.
    rebuilt = rebuilt.set((rebuilt - stated).abs() > stated // 100, None)
    rounded_files = _rounded_files(fields, ids, ends_in_zero)
    in_rounded_file = fields["file"].gather(doubtful).is_in(rounded_files)
    is_rounded = in_rounded_file.zip_with(stated.is_not_null(), written.str.contains(ROUNDED))
    lost = rebuilt.is_null() & is_rounded.fill_null(False)
    ids = ids.scatter(doubtful, rebuilt.fill_null(stated).set(lost, None))
    return ids, pl.repeat(False, len(ids), eager=True).scatter(doubtful, lost)


def _rounded_files(fields: pl.DataFrame, ids: pl.Series, ends_in_zero: pl.Series) -> list[int]:
    """Those in which every long id ends in 0, too often for chance or for two different rows."""
    exact = fields["file"].filter(~ends_in_zero).unique()
    if len(exact) == fields["file"].n_unique():
        return []
    rows = fields.select("file", id=ids, row=pl.int_range(pl.len()))
    rows = rows.filter(ids >= 10**15, ~pl.col("file").is_in(exact.implode()))
    if rows.is_empty():
        return []
    record = fields.select(pl.col("^(uid|time|text)$"))[rows["row"]].hash_rows()
    by_file = rows.with_columns(record=record).group_by("file")
    counts = by_file.agg(pl.col("id", "record").n_unique())
    return counts.filter((pl.col("id") >= 3) | (pl.col("record") > pl.col("id")))["file"].to_list()


def kinds(fields: pl.DataFrame, has_target: pl.Series, usual: Kind | None) -> pl.Series:
    signs = [has_target]
    if "is_original" in fields:
        signs.append(~flags(fields["is_original"]))
    if "is_repost" in fields:
        signs.append(flags(fields["is_repost"]))
    is_repost = pl.any_horizontal(pl.lit(sign).fill_null(False) for sign in signs)
    implied = fields.with_columns(
        kind=is_repost.cast(pl.Int8) if usual is None else pl.lit(int(usual), pl.Int8)
    )["kind"]
    if "kind" not in fields:
        return implied
    stated = _words(fields["kind"], _KINDS | dict.fromkeys(_NO_VALUE, -1), pl.Int8)
    return implied.zip_with(fields["kind"].is_null() | stated.eq_missing(-1), stated)
