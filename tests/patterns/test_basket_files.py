import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weipulse.errors import InputError
from weipulse.patterns.basket_files import read_baskets

BASKETS = [["牛奶", "bread"], ["牛奶"], ["tea", "bread", "牛奶"]]
LONG = "1,牛奶\n1,bread\n2,牛奶\n3,tea\n3,bread\n3,牛奶\n"


def read(folder, content, name="baskets.csv", **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    (table,) = read_baskets(path, **options)[0].inputs
    return [sorted(basket) for basket in table["items"].to_pylist()]


@pytest.mark.parametrize(
    "content",
    [
        "牛奶 bread\n牛奶\ntea  bread 牛奶 \n",
        "牛奶\tbread\r\n\r\n牛奶\r\ntea\tbread\t牛奶",
        "\ufeff牛奶, bread,\n牛奶,,\n,,\ntea, bread, 牛奶\n",
        '"牛奶";"bread"\n"牛奶"\n"tea";"bread";"牛奶"\n',
        "牛奶、bread\n牛奶\ntea、bread、牛奶\n".encode("gbk"),
        "牛奶|bread\r牛奶\rtea|bread|牛奶\r".encode("utf-16"),
        "Item 1,Item 2,Item 3\n牛奶,bread,\n牛奶,,\ntea,bread,牛奶\n",
        "order_id,product\n" + LONG,
        "Sales in March\n\n订单号,商品名称\n" + LONG,
        ("Session ID,Page\n" + LONG).replace(",", "\t"),
        ("id,item\n" + LONG).replace(",", " "),
        'id,items\n1,"牛奶,bread"\n2,牛奶\n3,"tea,bread,牛奶"\n',
        "牛奶,bread,tea\n1,1,0\n1,0,0\n1,1,1\n",
        "Sales\n牛奶,bread,tea,Remarks\n1,1,0,ok\n1,0,0,ok\n1,1,1,ok\n",
        "id,item,price\n" + LONG + "Total,,12\n",
        ",牛奶,bread,tea\n0,True,True,False\n1,True,False,False\n2,True,True,True\n",
        '{"items": ["牛奶", "bread"]}\n{"items": ["牛奶"]}\n{"items": ["tea", "bread", "牛奶"]}\n',
        '["牛奶", "bread"]\n["牛奶"]\n["tea", "bread", "牛奶"]\n',
        '[["牛奶", "bread"], ["牛奶"],\n["tea", "bread", "牛奶"]]',
    ],
)
def test_the_same_baskets_however_they_are_saved(tmp_path, content):
    assert read(tmp_path, content) == list(map(sorted, BASKETS))


@pytest.mark.parametrize("is_long", [False, True])
def test_parquet(tmp_path, is_long):
    frame, file = pl.DataFrame({"order": [1, 2, 3], "item": BASKETS}), io.BytesIO()
    (frame.explode("item") if is_long else frame).write_parquet(file)
    assert read(tmp_path, file.getvalue(), "baskets.parquet") == list(map(sorted, BASKETS))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("whole milk,rye bread\nwhole milk\n", [["rye bread", "whole milk"], ["whole milk"]]),
        ("/a /b,c\n/a /d\n/a /e\n", [["/a", "/b,c"], ["/a", "/d"], ["/a", "/e"]]),
        ("home p1\nhome p2\n", [["home", "p1"], ["home", "p2"]]),
        ("a,b\na,c\nb,c\n", [["a", "b"], ["a", "c"], ["b", "c"]]),
        ("user page\nhome page\n", [["page", "user"], ["home", "page"]]),
        ("item1 item2\nitem1\n", [["item1", "item2"], ["item1"]]),
        ("caf\xe9\xa0noir,x\ncafe\u0301 noir\n", [["café noir", "x"], ["café noir"]]),
        ("007 7\n", [["007", "7"]]),
        ("2 3\n0 1\n0 1\n", [["2", "3"], ["0", "1"], ["0", "1"]]),
        ("a\nb\n", [["a"], ["b"]]),
    ],
)
def test_baskets_that_look_like_something_else(tmp_path, content, expected):
    assert read(tmp_path, content) == expected


def test_two_unnamed_columns_are_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match="--id 1 --item 2"):
        read(tmp_path, LONG)
    assert read(tmp_path, LONG, id_column="1", item_column="2") == list(map(sorted, BASKETS))
    assert len(read(tmp_path, LONG, separator=",")) == 6
    named = read(tmp_path, "Who,What\n" + LONG, id_column="who", item_column="WHAT")
    assert named == list(map(sorted, BASKETS))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("a,b,c\n1,0,1\n1,2,0\n", {}, "line 3: b must be 1, 0"),
        ("id,item\n", {}, "no items in column 2"),
        ("\n\n", {}, "holds no baskets"),
        ("id,item\n1,a\n,b\n", {}, "line 3: an item has no id"),
        (LONG, {"id_column": "order", "item_column": "sku"}, "no columns named order and sku"),
        (LONG, {"id_column": "1", "item_column": "5"}, "no items in column 5"),
        (LONG, {"id_column": "1"}, "both --id and --item"),
    ],
)
def test_bad_files_are_explained(tmp_path, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, **options)


pieces = ["id", "item", "a", "0", "1", "true", ",", ";", "\t", " ", '"', "\n", "\n", "[", "]", "、"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(pieces), max_size=25).map("".join))
def test_any_text_gives_baskets_or_a_clear_error(tmp_path, content):
    try:
        baskets = read(tmp_path, content)
    except InputError as error:
        assert "baskets.csv" in str(error)  # noqa: PT017
    else:
        assert all(item for basket in baskets for item in basket)
