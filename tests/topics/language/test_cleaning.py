import pytest
from hypothesis import given
from hypothesis import strategies as st

from weipulse.errors import InputError
from weipulse.topics.language.cleaning import standard_cleaner
from weipulse.topics.language.strings import LONGEST_TEXT, as_texts, in_chunks, to_characters


def cleaned(text):
    return " ".join(standard_cleaner().clean(as_texts([text]))[0].split())


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("@小明_01 看球 http://t.cn/Ab3x?a=1 啦", "看球 啦"),
        ("回复@小明:好球//@老王:绝杀", "好球 绝杀"),
        ('<a href="/n/x">比赛</a><br/>开始&nbsp;了<script>var a=1</script>', "比赛 开始 了"),
        ("1<2 而 3>2", "1<2 而 3>2"),
        ("进球了 体育频道的微博视频", "进球了"),
        ("进球了O网页链接 查看图片 [组图共9张] ...展开全文c", "进球了 ..."),
        ("好歌（分享自@某音乐 ） 加微信：abc12345 点击链接", "好歌"),
        ("抱歉，此微博已被作者删除。查看帮助：http://t.cn/x", ""),
        ("抱歉，由于作者设置，你暂时没有这条微博的查看权限哦。", ""),
        ("该账号因被投诉违反《微博社区公约》的相关规定，现已无法查看。查看帮助", ""),
        ("抱歉，我迟到了", "抱歉,我迟到了"),
        ("轉發微博", ""),
        ("Repost", ""),
        ("#世界杯# [捂脸]", "#世界杯# [捂脸]"),
        ("臺灣體育ＮＢＡ２０２４", "台湾体育nba2024"),
        ("足\u200b球\ufe0f\r\n比赛", "足球 比赛"),
    ],
)
def test_what_cleaning_keeps(text, kept):
    assert cleaned(text) == kept


def test_missing_texts_and_lone_surrogates():
    assert as_texts([None, float("nan"), "a\ud800b", 7]).to_list() == ["", "", "a?b", "7"]


def test_one_string_is_not_taken_for_a_list_of_characters():
    with pytest.raises(InputError, match="list"):
        as_texts("足球")


def test_only_the_start_of_an_endless_text_is_read():
    assert len(cleaned("球" * (2 * LONGEST_TEXT))) == LONGEST_TEXT


@given(st.lists(st.text(), max_size=8))
def test_kernels_see_the_code_points_that_python_does(texts):
    chunks = in_chunks(as_texts(texts), chunk_bytes=150)
    found = [code for chunk in chunks for code in to_characters(chunk)[0]]
    assert found == [ord(character) for text in texts for character in f"{text}\0"]
