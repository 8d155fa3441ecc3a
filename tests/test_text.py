import pytest

from weipulse.errors import InputError
from weipulse.text import as_utf8, decode

SHORT = "uid,text\n1,今天天气\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "gb18030"])
@pytest.mark.parametrize("repeats", [1, 150_000])
def test_short_and_long_files_are_decoded(encoding, repeats):
    data = (SHORT * repeats).encode(encoding)
    assert decode(data, "posts.csv") == SHORT * repeats
    assert as_utf8(data, "posts.csv").decode("utf-8-sig") == SHORT * repeats


@pytest.mark.parametrize("text", ["Maë Müfé-Veçlösâ", "a\0\1b", "", "[泪]😂😂～～～！！！"])
def test_valid_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode(), "posts.csv") == text


def test_other_bytes_are_refused_by_name():
    with pytest.raises(InputError, match=r"posts\.csv is not all text"):
        decode(b"1,caf\xe9\n2,\xff\n", "posts.csv")
