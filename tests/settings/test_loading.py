import re
import tomllib

import pytest

from tests.support import CHECKOUT
from weipulse.errors import InputError
from weipulse.settings import load_settings
from weipulse.settings.reference import as_markdown, as_settings_file


def test_flags_win_over_variables_which_win_over_the_file(home, monkeypatch):
    (home / "weipulse.toml").write_text("threads = 1\n[activity]\ntop = 3\npost_weight = 2\n")
    monkeypatch.setenv("WEIPULSE_ACTIVITY__TOP", "4")
    monkeypatch.setenv("WEIPULSE_ENGINE", "HADOOP")
    settings = load_settings(engine=None, threads=5)
    assert (settings.threads, settings.engine) == (5, "hadoop")
    assert (settings.activity.top, settings.activity.post_weight) == (4, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_the_file_reads_as_editors_save_it_and_paths_start_at_the_home(home, encoding):
    text = '[sites."博客"]\r\nlogs = ["访问日志"]\r\n'
    (home / "weipulse.toml").write_bytes(text.encode(encoding))
    assert load_settings().sites["博客"].logs == (home / "访问日志",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("engin = 'local'", "did you mean engine"),
        ("top = 3", "another .section"),
        ("zone = 'Mars/Base'", "not a time zone"),
        ("\nengine = local", "line 2"),
        ("store = 's3://bucket'", "local folder or an hdfs"),
        ("[groups.'../x']", "groups"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_the_file_and_the_cause(home, text, message):
    (home / "weipulse.toml").write_text(text)
    with pytest.raises(InputError, match=f"weipulse.toml.*{message}"):
        load_settings()


def test_a_cookie_put_in_the_file_is_not_repeated_in_the_error(home, cli):
    (home / "weipulse.toml").write_text("[weibo]\ncookie = 'SUB=secret'")
    refused = cli("active")
    assert (refused.code, "secret" in refused.err) == (2, False)


def test_init_writes_a_file_whose_every_default_can_be_switched_on(home, cli):
    assert cli("init").code == 0
    defaults = load_settings()
    switched_on = re.sub(r"^# (\[.*|\w+ = .+)$", r"\1", as_settings_file(), flags=re.MULTILINE)
    assert len(tomllib.loads(switched_on)["sites"]["main"]) > 10
    (home / "weipulse.toml").write_text(switched_on)
    assert "left as it is" in cli("init").out
    changed = {"groups", "sites"}
    assert load_settings().model_dump(exclude=changed) == defaults.model_dump(exclude=changed)


def test_the_settings_page_is_current():
    page = (CHECKOUT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert as_markdown() in page, "paste in `python -m weipulse.settings.reference`"
