import csv
import gzip
import io
import json
import lzma
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from weipulse.errors import InputError
from weipulse.tabular import unpacking
from weipulse.tabular.read import LINE, read_table

ROWS = [("5492443184", "你好, 世界"), ("7", "再见")]
RECORDS = [{"UID": int(uid), "text": text} for uid, text in ROWS]
CLEAN = 'uid,text\n5492443184,"你好, 世界"\n7,再见\n'
NAMES = ["uid", "text"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables [1]")

    def read(content, name="t.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name, **options)

    return read


def workbook(*rows, far_cell=None):
    buffer = io.BytesIO()
    with Workbook(buffer) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        if far_cell:
            sheet.write(far_cell, "x")
    return buffer.getvalue()


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


SAVED = {
    "gbk.csv": (CLEAN.encode("gbk"), [2, 3]),
    "unicode.txt": ("uid\ttext\r\n5492443184\t你好, 世界\r\n7\t再见".encode("utf-16"), [2, 3]),
    "bom.CSV": ("\ufeff" + CLEAN.replace("uid,text", " UID ,Text"), [2, 3]),
    "mac.csv": (CLEAN.replace("\n", "\r"), [2, 3]),
    "doubled-returns.csv": (CLEAN.replace("\n", "\r\r\n"), [2, 3]),
    "title.csv": ("March posts\n\n" + CLEAN + "\n,\n  \n", [4, 5]),
    "hint.csv": ("sep=;\nuid;text;\n5492443184;你好, 世界;\n7;再见;\n", [3, 4]),
    "spaced.csv": ('uid, text\n5492443184, "你好, 世界"\n7, 再见\n', [2, 3]),
    "t.csv.gz": (gzip.compress(CLEAN.encode()), [2, 3]),
    "t.csv.xz": (lzma.compress(CLEAN.encode()), [2, 3]),
    "t.jsonl": ("\n\n".join(map(json.dumps, RECORDS)), [1, 3]),
    "lines.json": ("\n".join(map(json.dumps, RECORDS)), [1, 2]),
    "array.json": (json.dumps(RECORDS, indent=2), [1, 2]),
    "t.xlsx": (workbook(["March"], [], NAMES, *(r.values() for r in RECORDS)), [4, 5]),
    "t.parquet": (parquet(pl.DataFrame(RECORDS)), [1, 2]),
}


@pytest.mark.parametrize("header", [True, NAMES])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_table_with_its_lines(read, name, header):
    content, lines = SAVED[name]
    table = read(content, name, header=header)
    assert table.columns == [*NAMES, LINE]
    assert table.rows() == [(*row, line) for row, line in zip(ROWS, lines, strict=True)]


def test_a_table_without_any_known_name_has_no_header(read):
    table = read('体育\t"冠军"来了, 好\n财经\ttext\n', "t.tsv", header=NAMES)
    assert table.columns == ["column_1", "column_2", LINE]
    assert table.rows() == [("体育", '"冠军"来了, 好', 1), ("财经", "text", 2)]


def test_nested_json_is_flattened_and_long_numbers_keep_every_digit(read):
    lines = '{"id": 9007199254740993, "user": {"id": 1}, "tags": ["a"]}\n{"id": "x", "user": null}'
    assert read(lines, "t.jsonl").rows(named=True)[0] == {
        "id": "9007199254740993", "user.id": "1", "tags": ["a"], LINE: 1
    }  # fmt: skip


def test_half_an_emoji_and_nan_do_not_lose_the_record(read):
    assert read('{"text": "好\\ud83d", "n": NaN}', "t.jsonl")["text"][0].startswith("好")


cell = st.text('ab好,;"\n ', max_size=6).map(str.strip)


@given(st.lists(st.lists(cell, min_size=1, max_size=4), max_size=70), st.sampled_from(",;\t"))
def test_ragged_quoted_rows_are_read_as_written(read, rows, separator):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow("wxyz")
    expected = []
    for row in rows:
        if any(row):
            padded = [value or None for value in [*row, "", "", ""][:4]]
            expected.append((*padded, text.getvalue().count("\n") + 1))
        writer.writerow(row)
    assert read(text.getvalue(), header=list("wxyz")).rows() == expected


@pytest.mark.parametrize("rows", [3, 40_000])
def test_a_stray_quote_or_a_wide_row_swallows_no_other_row(read, rows):
    half = "1,平安无事\n" * (rows // 2)
    table = read(f'uid,text\n2,5" disk\n{half}3,a,b\n{half}4,3" nail\n', header=NAMES)
    odd = table.filter(pl.col("uid") != "1")
    assert odd["text"].to_list() == ['5" disk', "a", '3" nail']
    assert table[LINE].to_list() == list(range(2, rows // 2 * 2 + 5))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'a,b\n1,2\n3,"open\n4,5\n', "line 3: a quoted cell"),
        ("t.csv", 'a,b\n1,"x"y"\n2,"x"y"\n', "line 2: a quoted cell"),
        ("t.csv", b"a,b\n" + b"1,2\n" * 600_000 + b"3,\xff\n", "not all text"),
        ("t.jsonl", '{"a": 1}\n{"a": ', "line 2"),
        ("t.json", '[{"a": 1},\n]', "line [12]: not valid JSON"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-9], "Cannot unpack"),
        ("t.xlsx", workbook(NAMES)[:200], "not an Excel workbook"),
        ("t.parquet", "PAR1", "not a Parquet"),
        ("t.json", "[" * 1_000_000, "deeper than"),
        ("t.jsonl", '{"a":' * 500 + "1" + "}" * 500, "deeper than"),
        ("t.csv", "a," * 30_000 + "\n", "30,001 columns"),
        ("t.csv", "a," * 10_000 + "\n" + "a,b\n" * 30_000, "200,000,000 cells"),
        ("t.xlsx", workbook(NAMES, far_cell="XFD1000000"), "200,000,000 cells"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_damage_and_excess_are_refused_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_expansion_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(unpacking, "EXPANSION_ALLOWANCE", 1000)
    with pytest.raises(InputError, match="expands past"):
        read(gzip.compress(b"1,2\n" * 100_000), "t.csv.gz")


pieces = st.sampled_from([*'{}[]",:\t\n\r 1a好\\\0*', '"a":', '{"a":', "null", "sep=", "\ufeff"])


@settings(max_examples=150)
@given(
    st.lists(pieces, max_size=25), st.sampled_from(["t.csv", "t.jsonl", "t.json"]), st.booleans()
)
def test_any_text_is_read_or_refused_clearly(read, parts, name, header):
    with suppress(InputError):
        lines = read("".join(parts), name, header=header)[LINE]
        assert lines.is_sorted()
        assert lines.is_unique().all()


@pytest.mark.parametrize("nobody", ["", "deleted", [], False, {}])
@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_one_record_without_an_object_does_not_spoil_the_others(read, nobody, name):
    records = [{"user": {"id": 1}, "text": "a"}, {"user": nobody, "text": "b\ud83d"}]
    content = json.dumps(records) if name == "t.json" else "\n".join(map(json.dumps, records))
    assert read(content, name).select("user.id", "text").rows() == [("1", "a"), (None, "b?")]


@pytest.mark.parametrize("content", ["id,t\r1,a\r2,b\n", "x^2,t\n1,a\n2,b\n"])
def test_mixed_line_ends_and_a_start_like_zlib(read, content):
    assert read(content)["t"].to_list() == ["a", "b"]
