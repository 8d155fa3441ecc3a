from datetime import date

from tests.weblogs.logs import Site
from weipulse.demo.logs import write_logs
from weipulse.weblogs import results

LAST_DAY = date(2024, 3, 31)


def test_generated_logs_are_read_whole_and_hold_back_clicks_and_bots(tmp_path):
    site = Site(tmp_path)
    site.add(*write_logs(tmp_path / "logs", LAST_DAY, days=2, lines_per_day=2000))
    days = site.result(results.by_day)
    assert days.select("day", "lines").rows() == [(date(2024, 3, 30), 2000), (LAST_DAY, 2000)]
    assert days["inferred"].min() > 0
    assert site.summary()["dropped"].keys() == {"static", "bot_agent", "method", "error"}


def test_a_days_log_depends_only_on_the_day_and_the_seed(tmp_path):
    def last_file(days, seed):
        return write_logs(tmp_path, LAST_DAY, days, 300, seed)[-1].read_bytes()

    assert last_file(1, seed=1) == last_file(3, seed=1) != last_file(1, seed=2)
