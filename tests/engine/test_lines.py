import gzip

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weipulse.engine import lines
from weipulse.engine.lines import PADDING, ArchiveError, read_lines
from weipulse.errors import InputError

texts = st.lists(st.sampled_from([b"\n", b"a", b"bc", b"d" * 30]), max_size=40).map(b"".join)


@given(texts, st.integers(0, 200), st.integers(0, 200), st.integers(1, 50), st.booleans())
def test_chunks_hold_the_lines_that_start_in_the_range(tmp_path, text, start, size, chunk, packed):
    (tmp_path / "text").write_bytes(gzip.compress(text) if packed else text)
    found = b""
    for offset, view in read_lines(str(tmp_path / "text"), start, start + size, chunk):
        assert text[offset : offset + len(view)] == view
        assert len(view.obj) >= len(view) + PADDING
        found += view
    pieces = text.splitlines(keepends=True)
    offsets = [sum(map(len, pieces[:number])) for number in range(len(pieces))]
    wanted = zip(offsets, pieces, strict=True)
    assert found == b"".join(piece for at, piece in wanted if start <= at < start + size)


def test_a_long_line_is_an_error_unless_it_may_be_cut(tmp_path, monkeypatch):
    (tmp_path / "text").write_bytes(b"a\n" + b"x" * 1000 + b"\nb\n")
    chunks = [(at, bytes(view)) for at, view in read_lines(str(tmp_path / "text"), 0, None, 8, 10)]
    assert chunks == [(0, b"a\n"), (2, b"x" * 16), (1003, b"b\n")]
    monkeypatch.setattr(lines, "LONGEST_LINE", 10)
    with pytest.raises(InputError, match="at byte 2"):
        list(read_lines(str(tmp_path / "text"), 0, None, 8))


@pytest.mark.parametrize("codec", ["gzip", "bz2", "zstd"])
def test_a_cut_off_archive_gives_only_whole_lines_and_then_fails(tmp_path, codec):
    text = b"".join(b"%d\n" % number**3 for number in range(90_000))
    with pa.CompressedOutputStream(str(tmp_path / "text"), codec) as stream:
        stream.write(text)
    (tmp_path / "text").write_bytes((tmp_path / "text").read_bytes()[:-100])
    found = []
    with pytest.raises(ArchiveError, match="cut off"):
        found.extend(bytes(view) for _, view in read_lines(str(tmp_path / "text"), 0, None, 5000))
    assert text.startswith(b"".join(found))
    assert found[-1].endswith(b"\n")
