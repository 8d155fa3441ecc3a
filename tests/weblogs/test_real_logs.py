import json
import lzma
import shutil
import subprocess
from itertools import pairwise

import pytest

from tests.support import require
from tests.weblogs.logs import Site, line
from weipulse.weblogs import results

EPA = {"log_format": '%h [%{%d:%H:%M:%S}t] "%r" %s %b', "log_month": "1995-08"}
EPA_FOR_GOACCESS = ['--log-format=%h [%d:%t] "%r" %s %b', "--date-format=%d", "--time-format=%T"]


def real_lines(shared_data, name):
    with lzma.open(shared_data / "logs" / f"{name}.log.xz") as file:
        return [text.decode(errors="surrogateescape") for text in file]


@pytest.mark.parametrize(
    ("name", "options", "only_ours", "only_goaccess"),
    [
        ("nasa-1995-08-01", ["--log-format=COMMON"], 0, 0),
        ("twiki-2004", ["--log-format=COMMON"], 0, 0),
        ("fensme-2013", ["--log-format=COMBINED"], 0, 0),
        ("wordpress-2016-b", ["--log-format=COMBINED"], 0, 0),
        # GoAccess cuts two lines of more than 4 KB in half, and rejects the halves.
        ("wordpress-2016", ["--log-format=COMBINED"], 2, 0),
        # One line breaks off inside its agent.
        ("semicomplete-2015", ["--log-format=COMBINED"], 0, 1),
        ("epa-1995", EPA_FOR_GOACCESS, 0, 0),
    ],
)
def test_parsed_hits_agree_with_goaccess(
    shared_data, tmp_path, name, options, only_ours, only_goaccess
):
    require(shutil.which("goaccess"), "needs GoAccess")
    site, lines = Site(tmp_path, **(EPA if "epa" in name else {})), real_lines(shared_data, name)
    log, report = site.write(lines), tmp_path / "report.json"
    command = ["goaccess", log, *options, "--no-ip-validation", "-o", report]
    subprocess.run(command, check=True, capture_output=True)
    valid = json.loads(report.read_text(errors="replace"))["general"]["valid_requests"]
    assert site.add(log)["added"] - only_ours == valid - only_goaccess
    assert site.summary()["lines"] == len(lines)


def test_every_sample_of_a_format_is_read(shared_data, tmp_path):
    site, rejected = Site(tmp_path), {}
    for path in sorted((shared_data / "logs" / "formats").iterdir()):
        imported = site.add(path, afresh=True)
        assert imported["added"], path
        rejected |= {path.name: imported["rejected"]} if imported["rejected"] else {}
    # That line is of a TCP connection, with no request in it.
    assert rejected == {"matomo-elb.log": 1}


def test_a_real_log_cut_between_its_repeated_lines(shared_data, tmp_path):
    lines = real_lines(shared_data, "fensme-2013")
    twins = [number for number in range(1, len(lines)) if lines[number] == lines[number - 1]]
    whole, cut = Site(tmp_path), Site(tmp_path)
    whole.add(lines)
    pieces = [lines[start:end] for start, end in pairwise([0, *twins[::60], len(lines)])]
    cut.add(*pieces[::2])
    cut.add(*pieces[1::2], lines)
    assert (cut.summary(), sorted(cut.paths())) == (whole.summary(), sorted(whole.paths()))


def test_a_real_log_that_grew_and_a_real_overlapping_export(shared_data, tmp_path):
    site, lines = Site(tmp_path), real_lines(shared_data, "wordpress-2016")
    logs = lines[:165_265], lines, shared_data / "logs" / "wordpress-2016-b.log.xz"
    assert [site.add(log)["added"] for log in logs] == [165_265, len(lines) - 165_265, 2]


def test_back_clicks_of_real_players_are_restored(shared_data, tmp_path):
    with lzma.open(shared_data / "paths" / "wikispeedia-paths-unfinished.tsv.xz", "rt") as file:
        games = [row.split("\t")[3].split(";") for row in file if row[0] not in "#\n"]
    lines, expected, numbers = [], [], {}
    for game in games:
        forward = [click for click in game if click != "<"]
        if len(set(forward)) < len(forward):
            continue
        # Back clicks at the very end are followed by no request, so no log can show them.
        while game[-1] == "<":
            game.pop()
        history, path = [], []
        for second, click in enumerate(game):
            if click == "<":
                history.pop()
                path.append(f"({history[-1]})")
                continue
            page = f"/{numbers.setdefault(click, len(numbers))}"
            came_from = history[-1] if history else "-"
            lines.append(line(page, 2 * second, client=f"pc{len(expected)}", referrer=came_from))
            history.append(page)
            path.append(page)
        expected.append(" ".join(path))
    site = Site(tmp_path)
    site.add(lines)
    assert sum("(" in path for path in expected) == 2286
    assert sorted(site.paths()) == sorted(expected)
    assert site.result(results.by_day)["inferred"].sum() == "".join(expected).count("(")
