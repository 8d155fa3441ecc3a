import io
import json
import lzma
import zipfile
from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weipulse.errors import InputError
from weipulse.topics.corpora.columns import read_texts
from weipulse.topics.corpora.keywords import SHIPPED_KEYWORDS, read_keywords
from weipulse.topics.corpora.labelled import Spellings, read_corpus

ROWS = [
    ("主队在加时赛完成绝杀，球迷沸腾了", "体育"),
    ("女排姑娘逆转对手，夺得奥运会金牌", "体育"),
    ("央行下调贷款利率，银行股午后上涨", "财经"),
    ("上市公司发布财报，净利润增长两成", "财经"),
]


def lines(template, header=""):
    return header + "".join(
        template.format(text, topic, n) + "\n" for n, (text, topic) in enumerate(ROWS)
    )


def workbook():
    pl.DataFrame(ROWS, ["正文", "类别"], orient="row").write_excel(buffer := io.BytesIO())
    return buffer.getvalue()


def read(path, dropped=None):
    parts = read_corpus(path, Counter() if dropped is None else dropped, Spellings())
    return sorted(pl.concat(parts).select("text", "topic").rows())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("label_first.tsv", lines("{1}\t{0}").encode()),
        ("text_first.txt", lines("{0}\t{1}").encode("gbk")),
        ("packed.tsv.xz", lzma.compress(lines("{1}\t{0}").encode())),
        ("excel.csv", lines("{0},{1}", "Text,Label\n").encode("utf-8-sig")),
        ("titled.csv", lines("{2};{1};{0}", "语料\n\n序号;类别;内容\n").encode("gbk")),
        ("numbered.tsv", lines("100000000000000000{2}\t{1}\t{0}").encode()),
        ("half_named.csv", lines("{1},{0}", "频道,text\n").encode()),
        ("rows.jsonl", "\n".join(json.dumps({"label": [b], "text": a}) for a, b in ROWS).encode()),
        ("fasttext.txt", lines("__label__{1} {0}").replace("，", " ， ").encode()),
        ("fasttext_last.txt", lines("{0}\t__label__{1}").encode("utf-16")),
        ("book.xlsx", workbook()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_shape_of_table_gives_the_same_corpus(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == sorted(ROWS)


@pytest.mark.parametrize("template", ["{1}\t{0}", "{0}\t{1}"])
def test_a_stray_separator_stays_in_its_text(tmp_path, template):
    (path := tmp_path / "c.tsv").write_text(lines(template).replace("绝杀，", "绝杀\t"), "utf-8")
    assert read(path) == sorted((text.replace("绝杀，", "绝杀 "), topic) for text, topic in ROWS)


def test_dropped_rows_are_counted_and_spellings_merged(tmp_path):
    (path := tmp_path / "c.csv").write_text("text,label\n球,IT\n赛,it\n股,IT\n无,\n,IT\n", "utf-8")
    dropped = Counter()
    assert {topic for _, topic in read(path, dropped)} == {"IT"}
    assert dropped == {"no text": 1, "no label": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_folder_for_each_topic_and_its_zip_file(tmp_path, encoding):
    files = {
        f"语料/train/{topic}/{n}.txt": text.encode(encoding) for n, (text, topic) in enumerate(ROWS)
    }
    files |= {
        "语料/ClassList.txt": b"C1",
        "语料/train/体育/.DS_Store": b"\0",
        "语料/train/体育/9.txt": b"",
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    # Names as Windows writes them: in its own encoding, and not marked.
    with zipfile.ZipFile(packed := tmp_path / "corpus.zip", "w") as archive:
        for number, (name, data) in enumerate(files.items()):
            archive.writestr(chr(ord("a") + number) * len(name.encode(encoding)), data)
    raw = packed.read_bytes()
    for number, name in enumerate(name.encode(encoding) for name in files):
        raw = raw.replace(bytes([ord("a") + number]) * len(name), name)
    packed.write_bytes(raw)
    for path in (tmp_path / "语料", packed):
        assert read(path, dropped := Counter()) == sorted(ROWS)
        assert +dropped == {"outside a topic's folder": 1, "no text": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", "", "no texts"),
        ("texts.txt", lines("{0}"), "which column holds the labels"),
        ("two.tsv", lines("{1}\t{1}类\t{0}"), "which column holds the labels"),
        ("unlabelled.csv", lines("{0},", "text,label\n"), "no text with a label"),
        ("long.csv", "text,label\n球," + "长" * 200, "line 2"),
        ("broken.zip", "PK", "Cannot unpack"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_corpus_gets_a_clear_error(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@given(
    st.lists(st.sampled_from(["\t", ",", "\n", '"', "球", "a", "text", "label", "__label__", "{"]))
)
def test_any_file_is_read_or_refused(tmp_path_factory, pieces):
    (path := tmp_path_factory.mktemp("fuzz") / "c.csv").write_text("".join(pieces), "utf-8")
    try:
        assert all(text and topic for text, topic in read(path))
    except InputError as error:
        assert str(path) in str(error)  # noqa: PT017


def test_texts_to_classify_keep_their_lines_and_commas(tmp_path):
    (path := tmp_path / "posts.txt").write_text("好球,绝杀\n\n涨了,真好\n", "utf-8")
    assert read_texts(path).rows() == [(1, "好球,绝杀"), (3, "涨了,真好")]


def test_keywords_as_people_type_them(tmp_path):
    text = (
        '[体育]\r\nkeywords = "足球，篮球、NBA"\r\n["财经"]\r\nkeywords = ["a share", "基金"]\r\n'
    )
    (path := tmp_path / "topics.toml").write_bytes(text.encode("gbk"))
    found = {topic.name: topic.keywords for topic in read_keywords(path)}
    assert found == {"体育": ["足球", "篮球", "NBA"], "财经": ["a share", "基金"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[a]\nkeywords = "x"', "at least two"),
        ('[a]\nkeyword = "x"', "only keywords and examples"),
        ("[a]\nkeywords = 3", "must be text"),
        ('[a]\nkeywords = ""', "no keywords"),
        ("[a]\nkeywords = x", "line 2"),
    ],
)
def test_a_bad_keyword_file(tmp_path, text, message):
    (path := tmp_path / "topics.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_keywords(path)


def test_no_shipped_keyword_serves_two_topics():
    topics = read_keywords(SHIPPED_KEYWORDS)
    assert (
        " ".join(t.name for t in topics)
        == "军事 体育 新闻 娱乐 社会 教育 交通 政治 财经 科技 unclassified"
    )
    assert max(Counter(word for topic in topics for word in topic.keywords).values()) == 1
