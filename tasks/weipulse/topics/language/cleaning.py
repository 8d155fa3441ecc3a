"""Fold the ways of writing a character into one, and remove what says nothing of a topic."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from weipulse.engine.kernels import kernel
from weipulse.topics.language.strings import (
    LONGEST_TEXT,
    from_bytes,
    read_character,
    to_bytes,
    write_character,
)

# The first two planes of Unicode, which hold every emoji. Rarer characters stay as they are.
TABLE_SIZE = 0x20000
_NAME = "[一-龥a-z0-9_·-]"

# These meet folded text: lower case, half width, simplified script, and spaces for line breaks.
# Each group is one pass. Its patterns start, or all end, with a few fixed characters, which the
# regular expression engine finds ten times faster than it could walk the text.
_NOISE = (
    # HTML, links and people
    (
        r"<script[ >].*?</script>|<style[ >].*?</style>|<!--.*?-->",
        r"</?[a-z][a-z0-9]*(?: [^<>]*)?/?>",
        r"&(?:nbsp;?|[a-z]{2,8};|#x?[0-9a-f]{2,6};)",
    ),
    (r"(?:https?://|www\.|t\.cn/)[a-z0-9/?&=%._~:+-]*",),
    (rf"(?://|// |回复)@{_NAME}{{1,30}}:?",),
    (rf"@{_NAME}{{1,30}}:?",),
    # What stands in for a video, a link, a picture or the rest of a long post
    (rf"[\x00- ]{_NAME}{{1,16}}的微博视频",),
    (
        r"的?(?:微博|秒拍)视频|o?网页链接|查看图片|评论配图|图片评论|分享图片|分享视频|显示地图",
        r"\[?组图共[0-9]+张\]?|\[(?:图片|视频)\]|(?:展开|收起)全文[cd]?|\.\.\. ?全文|【全文】",
        r"转发微博|快转微博",
    ),
    # Adverts, and the lines that apps and publishers add
    (
        r"\((?:分享自|来自|通过)[^()]{1,30}\)",
        r"(?:点击|戳)(?:下方|这里)?(?:链接|查看详情|查看|进入|图片)",
        r"扫码关注|扫描二维码|长按识别二维码|加(?:微信|vx|v信|qq)号?:? ?[a-z0-9_-]{5,20}",
        r"责任编辑: ?[一-龥]{2,4}|未经(?:授权|许可),?(?:不得|禁止|请勿)转载",
    ),
    # Notices that take the place of a post
    (
        r"(?:抱歉,)?[此该]微博(?:已被(?:原?作者)?删除|不适宜对外公开|已不可见).*",
        r"抱歉,(?:由于作者设置|作者已设置|根据作者|你暂时没有这条微博).*",
        r"该账号(?:因|行为异常|内容存在|已被).{0,80}(?:无法查看|不可见|不能查看).*",
    ),
    (r"^ *(?:repost|转发|转) *$",),
)


@dataclass(frozen=True)
class Cleaner:
    """A model keeps its own, so later changes to weipulse or OpenCC do not change its results."""

    # What to add to each code point. A sum of zero removes the character.
    shifts: np.ndarray
    noise: list[str]

    def fold(self, texts: pl.Series) -> pl.Series:
        return from_bytes(*_fold(*to_bytes(texts), self.shifts))

    def clean(self, texts: pl.Series) -> pl.Series:
        cleaned = self.fold(texts)
        for pattern in self.noise:
            cleaned = cleaned.str.replace_all(pattern, " ")
        return cleaned


def every_character() -> pl.Series:
    """One row for each code point of a table. A space stands in for each surrogate."""
    codes = np.arange(TABLE_SIZE, dtype="<u4")
    codes[0xD800:0xE000] = ord(" ")
    return pl.Series([codes.tobytes().decode("utf-32-le")]).str.split("").explode()


@cache
def standard_cleaner() -> Cleaner:
    from opencc import OpenCC

    characters = every_character()
    folded = characters.str.normalize("NFKC").str.to_lowercase()
    folded = folded.zip_with(folded.str.len_chars() == 1, characters)
    # Apart, so that a character folds the same way beside any other.
    simplified = OpenCC("t2s").convert(" ".join(folded.slice(1)))[::2]
    codes = np.frombuffer(f"\0{simplified}".encode("utf-32-le"), "<i4").copy()
    codes[characters.str.contains(r"[\s\p{Cc}\p{Co}]").to_numpy()] = ord(" ")
    codes[characters.str.contains(r"[\p{Cf}\p{Variation_Selector}]").to_numpy()] = 0
    shifts = codes - np.arange(TABLE_SIZE, dtype=np.int32)
    return Cleaner(shifts, ["|".join(group) for group in _NOISE])


@kernel
def _fold(
    data: np.ndarray, starts: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    folded = np.empty(2 * len(data), np.uint8)
    folded_starts = np.zeros(len(starts), np.int64)
    filled = 0
    for text in range(len(starts) - 1):
        at, characters_left = starts[text], LONGEST_TEXT
        while at < starts[text + 1] and characters_left:
            code, at = read_character(data, at)
            characters_left -= 1
            if code < len(shifts):
                code += shifts[code]
            if code:
                filled = write_character(folded, filled, code)
        folded_starts[text + 1] = filled
    return folded[:filled], folded_starts
