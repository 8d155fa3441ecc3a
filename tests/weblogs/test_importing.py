import gzip
import lzma
import os
import random
import resource
from datetime import date

import psutil
import pyarrow.parquet as pq
import pytest

from tests.weblogs.logs import TEN, Site, as_bytes, line
from weipulse.engine import LocalRunner, lines
from weipulse.errors import InputError, PermanentError, WeipulseError
from weipulse.weblogs import results, steps
from weipulse.weblogs.key import key_file
from weipulse.weblogs.parsing import scanner
from weipulse.weblogs.tables import DROPS, HITS, SESSIONS

DAY = 86_400
W3C = "#Fields: date time c-ip cs-method cs-uri-stem sc-status\n"


class Spy(LocalRunner):
    def __init__(self, before_job=lambda job: None):
        super().__init__()
        self.inputs, self.jobs, self.discarded, self.before_job = [], [], [], before_job

    def run(self, job, inputs, output=None):
        self.inputs.append(inputs)
        self.jobs.append(job)
        self.before_job(job)
        return super().run(job, inputs, output)

    def discard_uploads(self, paths):
        self.discarded += paths


def many(count, start=0):
    chance = random.Random(count)
    return [line(f"/{chance.getrandbits(40)}", start + 9 * number) for number in range(count)]


def test_a_daily_run_reads_one_file_and_three_days(tmp_path):
    spy = Spy()
    site = Site(tmp_path, spy)
    site.configure(logs=[str(site.folder / "*.gz")])

    def run():
        collected = steps.collect(site.ws, "main")
        return collected, steps.sessionise(site.ws, steps.preprocess(site.ws, collected))

    for day in range(6):
        site.write(many(3, day * DAY), f"{day}.gz", gzip.compress)
    run()
    last = str(site.write(many(3, 6 * DAY), "6.gz", gzip.compress))
    collected, made = run()
    assert (collected["files"], made["days"]) == ([last], 2)
    assert [len(inputs) for inputs in spy.inputs[-2:]] == [1, 3]
    assert {last, str(key_file(site.ws.settings.home))} <= set(spy.discarded)
    assert run()[0]["files"] == []
    assert len(spy.jobs) == 4


def test_days_that_retention_dropped_stay_gone(tmp_path):
    site = Site(tmp_path)
    log = [line("/old"), line("/new", DAY + TEN)]
    site.add(log)
    with site.ws.store.publish() as publication:
        for table in (HITS, DROPS, SESSIONS):
            publication.drop(table, {"site": "main", "day": date(2024, 3, 4)})
    imported = site.add(site.write(log, pack=gzip.compress))
    assert (imported["added"], imported["days_updated"], site.paths()) == (0, 0, ["/new"])


def test_a_run_that_dies_between_the_jobs_is_finished_by_the_next(tmp_path):
    def die(job):
        if job.name == "Sessionise":
            raise KeyboardInterrupt

    site = Site(tmp_path, Spy(die))
    with pytest.raises(KeyboardInterrupt):
        site.add([line()])
    site.runner = None
    site.configure()
    assert (site.add([line()])["added"], site.paths()) == (0, ["/a"])


def test_a_file_rotated_during_the_job_publishes_nothing(tmp_path):
    site = Site(tmp_path, Spy(lambda job: site.write([line("/b", 0)], "access.log")))
    with pytest.raises(WeipulseError, match="rotated"):
        site.add(site.write([line()], "access.log"))
    assert site.ws.store.snapshot().version == 0


def test_changed_session_settings_remake_every_day(tmp_path):
    site = Site(tmp_path)
    site.add([line("/a", 0), line("/b", 900), line("/c", 5 * DAY), line("/d", 5 * DAY + 900)])
    site.configure(session_minutes=10)
    assert site.add([line("/e", 9 * DAY)])["days_updated"] == 3
    assert site.paths() == ["/a", "/b", "/c", "/d", "/e"]


def test_changed_reading_settings_are_pointed_out_until_all_is_read_afresh(tmp_path):
    site = Site(tmp_path)
    logs = [line("/a?p=1")], [line("/a?p=2", 3 * DAY)]
    site.add(logs[0], [line("/gone", 6 * DAY)])
    site.configure(drop_parameters=["*"])
    site.add(logs[1])
    assert "--afresh" in site.result(results.caveats)[0]
    site.add(*logs, afresh=True)
    assert (site.result(results.caveats), site.paths()) == ([], ["/a", "/a"])


def test_no_address_secret_or_key_reaches_the_store_or_a_job(tmp_path):
    spy = Spy()
    site = Site(tmp_path, spy)
    site.add(
        [
            line("/in?token=HUSH&id=4", client="198.51.100.77", agent="App/1 (198.51.100.77)"),
            line("/a;jsessionid=HUSH", login="HUSH", referrer="http://198.51.100.77/HUSH?x=HUSH"),
            "198.51.100.77 password=HUSH\n",
        ]
    )
    snapshot, key = site.ws.store.snapshot(), key_file(site.ws.settings.home)
    root = site.ws.settings.home / "store"
    stored = [pq.read_table(path).to_pydict() for path in root.rglob("*.parquet")]
    text = repr([stored, spy.jobs, [path.read_text() for path in root.rglob("*.json")]])
    assert "/in?id=4" in text
    assert not [secret for secret in ("HUSH", "198.51", key.read_text().strip()) if secret in text]
    assert key.stat().st_mode & 0o077 == 0
    other = Site(tmp_path)
    other.add([line(login="HUSH")])
    assert other.result(results.visits)["user"][0] not in snapshot.read(SESSIONS)["user"]


def test_a_store_is_not_mixed_with_another_key(tmp_path):
    site = Site(tmp_path)
    site.add([line()])
    key_file(site.ws.settings.home).unlink()
    with pytest.raises(PermanentError, match="another key"):
        site.add([line()])


def test_unparsed_lines_are_listed_by_number_across_splits_and_growth(tmp_path, monkeypatch):
    monkeypatch.setattr(scanner, "FULL_LINES", 1)
    site = Site(tmp_path, LocalRunner(split_bytes=500))
    log = [*many(7), "noise\n", "\n", "# note\n", line(at="31/Feb/2024:10:00:00 +0800"), *many(3)]
    site.add(site.write(log, "access.log"))
    imported = site.add(path := site.write([*log, line(status="abc")], "access.log"))
    assert (imported["read"], imported["rejected"]) == (13, 1)
    expected = [(8, "unknown_format"), (11, "bad_time"), (15, "bad_status")]
    assert site.result(results.unparsed_lines).rows() == [(str(path), *each) for each in expected]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (random.Random(1).randbytes(100_000), "is not text"),
        (b"[error] something failed\n" * 5, "not an access log.*--format"),
        (b"x" * (3 << 20), "line of more than 1 MB"),
        (line().encode("utf-16"), "UTF-16"),
        (line().replace("\n", "\r").encode() * 2, "carriage return"),
        (gzip.compress(line().encode())[:30], "cut off"),
        (b"#Fields: date time s-ip\n2024-03-04 10:00:00 192.0.2.1\n", "no client address"),
    ],
    ids=["binary", "other log", "long line", "utf-16", "cr", "cut gzip", "w3c"],
)
def test_a_useless_file_is_named_and_the_others_are_kept(tmp_path, content, cause):
    site = Site(tmp_path)
    (bad := site.folder / "bad.log").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.log .*{cause}"):
        site.add(bad)
    imported = site.add(bad, [line()])
    assert (imported["added"], len(imported["faults"]), site.paths()) == (1, 1, ["/a"])


def test_a_line_of_100_mb_is_rejected_and_its_neighbours_are_kept(tmp_path):
    site = Site(tmp_path)
    log = site.write([line("/a"), line("/" + "x" * (100 << 20)), line("/b")])
    only_that = site.write(["x" * (100 << 20)])
    imported = site.add(log, only_that)
    assert (imported["rejected_by_reason"], site.paths()) == ({"too_long": 1}, ["/a /b"])
    assert "line of more than 1 MB" in imported["faults"][0]


def test_many_days_need_few_open_files(tmp_path):
    site = Site(tmp_path)
    log = site.write([line("/a", TEN + day * 86_400) for day in range(120)])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 110, limits[1]))
    try:
        assert site.add(log)["days_updated"] == 120
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert site.paths() == ["/a"] * 120


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_a_cut_off_archive_gives_its_whole_lines_and_the_mended_one_the_rest(tmp_path, pack):
    site, log = Site(tmp_path), many(3000)
    cut = site.write(log, pack=lambda data: pack(data)[:-9000])
    first = site.add(cut)
    assert 0 < first["added"] < 3000
    assert "cut off" in first["faults"][0]
    assert site.add(cut)["faults"] == first["faults"]
    second = site.add(site.write(log, pack=pack))
    assert (second["added"], second["faults"]) == (3000 - first["added"], [])


def test_an_archive_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "FREE_EXPANSION_BYTES", 0)
    site = Site(tmp_path)
    with pytest.raises(InputError, match="more than 500 times"):
        site.add(site.write(["x" * 900_000], pack=lzma.compress))


def test_a_last_line_without_a_newline_counts_if_it_is_whole(tmp_path):
    site = Site(tmp_path)
    assert site.add([line("/a"), line("/b").rstrip()])["added"] == 2
    assert site.add([line("/d"), "   "])["rejected"] == 0
    path = site.write([W3C, "2024-03-04 10:00:00 192.0.2.1 GET /c 200"])
    assert site.add(path)["rejected_by_reason"] == {"unfinished": 1}
    os.utime(path, (0, 0))
    assert site.add(path)["added"] == 1


def test_w3c_columns_may_change_within_a_file_and_while_it_grows(tmp_path):
    site = Site(tmp_path, LocalRunner(split_bytes=60))
    log = [
        "\ufeff" + W3C,
        "2024-03-04 02:00:00 192.0.2.1 GET /a 200\r\n",
        "#Fields: time date cs-uri-stem cs-uri-query c-ip\n",
        "02:00:01 2024-03-04 /b q=1 192.0.2.1\n",
    ]
    site.add(site.write(log, "u_ex.log"))
    site.add(site.write([*log, "02:00:02 2024-03-04 /c - 192.0.2.1\n"], "u_ex.log"))
    assert site.paths() == ["/a /b?q=1 /c"]
    assert site.result(results.visits)["start"].dt.hour().to_list() == [2]


def test_folders_are_searched_and_missing_paths_are_named(tmp_path):
    site = Site(tmp_path)
    (logs := tmp_path / "logs" / "web1").mkdir(parents=True)
    (logs / "access.log").write_bytes(as_bytes([line()]))
    (logs / ".access.log.swp").write_bytes(b"\0")
    (logs / "empty.log").touch()
    assert site.add(logs.parent, logs / "access.log") == {
        "site": "main",
        "read": 1,
        "added": 1,
        "already_imported": 0,
        "rejected": 0,
        "rejected_by_reason": {},
        "faults": [],
        "advice": [],
        "days_updated": 1,
    }
    with pytest.raises(InputError, match=r"nowhere\.log: there is no such"):
        site.add(tmp_path / "nowhere.log")
