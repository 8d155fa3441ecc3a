from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.topics.support import reference_corpus
from weipulse.errors import InputError, PermanentError
from weipulse.topics.language.analyzer import Analyzer
from weipulse.topics.language.dictionary import read_user_dictionaries
from weipulse.topics.language.segmenters import SEGMENTERS
from weipulse.topics.language.strings import as_texts
from weipulse.topics.language.terms import SORT_SHIFT, WORD, find_terms

han_texts = st.text(
    st.sampled_from("他来到了网易杭研大厦中国人民银行长江大桥的不是")
    | st.characters(min_codepoint=0x4E00, max_codepoint=0x9FD5),
    max_size=40,
)


def words(text, analyzer=None):
    return (analyzer or Analyzer.standard()).tokens(as_texts([text])).words()[0].to_list()


def test_emoticons_emoji_latin_words_and_hashtags_stay_whole():
    found = words("#世界杯#[捂脸][doge]😂iPhone15，2024[太长的不是一个表情符号]")
    assert found[:6] == ["世界杯", "[捂脸]", "[doge]", "😂", "iphone15", "2024"]
    assert not any("[" in word for word in found[6:])


@given(han_texts)
def test_compiled_segmenter_cuts_any_characters_as_jieba_does(text):
    assert words(text) == words(text, Analyzer.standard("jieba"))


@pytest.mark.parametrize(("library", "count"), [("jieba", 1000), ("rjieba", 7000)])
def test_compiled_segmenter_cuts_real_posts_as_the_libraries_do(shared_data, library, count):
    texts = as_texts(reference_corpus(shared_data, "weibo21", "train")[0][:count])
    ours, theirs = (Analyzer.standard(name).tokens(texts) for name in ("compiled", library))
    assert np.count_nonzero(ours.lengths) > 50 * len(texts)
    assert np.array_equal(ours.lengths, theirs.lengths)


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_user_dictionary_in_jiebas_format(tmp_path, segmenter):
    path = tmp_path / "words.txt"
    path.write_bytes("雲原生\r\n石墨烯 5000 n\r\n\r\n*ST舜船 3 nz\r\nEdu Trust\r\n".encode("gbk"))
    analyzer = Analyzer.standard(segmenter, read_user_dictionaries([path]))
    text = "云原生和石墨烯，*ST舜船，edu trust，edu trusty"
    assert words(text, analyzer) == [
        "云原生",
        "和",
        "石墨烯",
        "*st舜船",
        "edu trust",
        "edu",
        "trusty",
    ]
    assert "云原生" not in words(text)


def test_a_file_that_is_no_dictionary_is_refused(tmp_path):
    (path := tmp_path / "essay.txt").write_text("词\n" + "长" * 500, encoding="utf-8")
    with pytest.raises(InputError, match="line 2"):
        read_user_dictionaries([path])


def test_a_model_refuses_another_dictionary_than_its_own():
    with pytest.raises(PermanentError, match="another version"):
        words("足球", replace(Analyzer.standard(), dictionary_checksum=1))


@given(st.lists(han_texts, min_size=1, max_size=4))
def test_terms_are_counted_once_for_each_text(texts):
    tokens = Analyzer.standard().tokens(as_texts(texts))
    terms = find_terms(tokens)
    for row, found in enumerate(tokens.words().to_list()):
        span, text = slice(*terms.starts[row : row + 2]), "".join(found)
        grams = Counter(text) + Counter(text[at : at + 2] for at in range(len(text) - 1))
        is_word = terms.hashes[span] >> SORT_SHIFT == WORD
        assert terms.counts[span][is_word].tolist() == list(Counter(found).values())
        assert sorted(terms.counts[span][~is_word]) == sorted(grams.values())


@given(st.lists(st.text(), max_size=5))
def test_any_text_can_be_analysed(texts):
    tokens = Analyzer.standard().tokens(as_texts(texts))
    assert len(find_terms(tokens).starts) == len(texts) + 1
    for telling, every in zip(tokens.telling_words(), tokens.words(), strict=True):
        assert telling.is_unique().all()
        assert set(telling) <= set(every)
