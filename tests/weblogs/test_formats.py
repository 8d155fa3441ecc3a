import ipaddress
import json
import random
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.weblogs.logs import BROWSER, column, line, scan
from weipulse.errors import InputError
from weipulse.weblogs.parsing.interning import hash_texts
from weipulse.weblogs.parsing.siphash import keyed_hashes

CLF, ISO, UNIX = "04/Mar/2024:10:00:00 +0800", "2024-03-04T02:00:00Z", 1709517600
URL, FROM = "/p?id=1", "https://site.example/from"
COMBINED = line(URL, referrer=FROM).rstrip()
W3C_AGENT = BROWSER.replace(" ", "+")
CADDY = {
    "ts": float(UNIX),
    "request": {
        "remote_ip": "192.0.2.1",
        "headers": {"User-Agent": [BROWSER], "Referer": [FROM], "Request_uri": ["/posing"]},
        "method": "GET",
        "uri": URL,
    },
    "status": 200,
    "resp_headers": {"Date": ["Sat, 23 Dec 2023 23:17:54 GMT"], "Status": ["500"]},
}
NGINX_JSON = {
    "time_local": CLF,
    "remote_addr": "192.0.2.1",
    "remote_user": "",
    "request": f"GET {URL} HTTP/2.0",
    "status": "200",
    "http_referer": FROM,
    "http_user_agent": BROWSER,
}
TRAEFIK = {
    "ClientHost": "192.0.2.1",
    "ServiceURL": {"Path": "/inner", "User": None},
    "RequestMethod": "GET",
    "RequestPath": URL,
    "DownstreamStatus": 200,
    "StartUTC": ISO,
    "request_Referer": FROM,
    "request_User-Agent": BROWSER,
}
# One request in many spellings, each with the header or format that it needs.
SPELLINGS = {
    "crlf": (f"\ufeff{COMBINED}\r\n", {}),
    "vhost": (f"site.example:443 {COMBINED}", {}),
    "ident": (COMBINED.replace(" - ", " who ", 1), {}),
    "vhost and ident": (f"site.example {COMBINED.replace(' - ', ' who ', 1)}", {}),
    "syslog": (f"Mar  4 10:00:00 web1 nginx[7]: {COMBINED}", {}),
    "more fields": (f'{COMBINED} "-" 0.004 "x"', {}),
    "forwarded first": (f"198.51.100.1, 203.0.113.1, {COMBINED}", {}),
    "caddy": (json.dumps(CADDY, separators=(",", ":")), {}),
    "nginx json": (json.dumps(NGINX_JSON).replace("/p", r"\/\u0070").replace("//", r"\/\/"), {}),
    "traefik": (json.dumps(TRAEFIK), {}),
    "iis": (
        f"2024-03-04 02:00:00 GET /p id=1 - 192.0.2.1 {W3C_AGENT} {FROM} 200",
        {
            "header": "#Fields: date time cs-method cs-uri-stem cs-uri-query cs-username c-ip "
            "cs(User-Agent) cs(Referer) sc-status"
        },
    ),
    "cloudfront, its header pasted": (
        f"2024-03-04\t02:00:00\t192.0.2.1\t/p\t{FROM}\t{BROWSER.replace(' ', '%20')}\tid=1",
        {
            "log_format": "#Fields: date time c-ip cs-uri-stem cs(Referer) cs(User-Agent) "
            "cs-uri-query"
        },
    ),
    "LogFormat": (
        f'2024-03-04 10:00:00.000 192.0.2.1\tGET {URL} 200 17 "{BROWSER}" "{FROM}"',
        {
            "log_format": r'LogFormat "%{%F %T}t.%{msec_frac}t %a\t%m %U%q %>s %D '
            r'\"%{User-agent}i\" \"%{Referer}i\"" mine',
            "log_zone": "Asia/Shanghai",
        },
    ),
    "log_format": (
        f"{CLF} 192.0.2.1|10.0.0.1:80, 10.0.0.2:80 GET site.example{URL}|200|{FROM}|{BROWSER}",
        {
            "log_format": "log_format mine '$time_local $remote_addr|$upstream_addr '\n"
            "  '$request_method $host$request_uri|${status}|$http_referer|$http_user_agent';"
        },
    ),
    "no month": (
        f'192.0.2.1 [04:02:00:00] "GET {URL}" "{FROM}" "{BROWSER}"',
        {
            "log_format": '%h [%{%d:%H:%M:%S}t] "%r" "%{Referer}i" "%{User-Agent}i"',
            "log_month": "2024-03",
        },
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_format_gives_the_same_hit(name):
    text, options = SPELLINGS[name]
    (expected,) = scan([COMBINED])
    assert (expected["verdict"], expected["time"], expected["page"]) == ("page", UNIX, URL)
    assert scan([text], **options) == [expected]


@pytest.mark.parametrize("kind", ["", "h2 "])
def test_load_balancers(kind):
    request = f'"GET https://site.example:443{URL} HTTP/2.0" "{BROWSER}" ECDHE TLSv1.2'
    text = f"{kind}{ISO} app/lb 192.0.2.1:2817 10.0.0.1:80 0.1 0.1 0.0 200 200 225 24 {request}"
    assert scan([text]) == scan([line(URL)])


def test_a_line_is_not_taken_for_a_shorter_format_that_would_lose_its_agent():
    common = COMBINED[: COMBINED.index(' "http')]
    rows = scan(
        [f"{common}\n", f"{common} 17\n", f'{common} 17 0.2 MISS "-" "Googlebot"\n', COMBINED[:-1]]
    )
    assert column(rows, "verdict") == ["page", "page", "unknown_format", "unknown_format"]


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("combined please", "no client address and no time and no request"),
        ("%h %t %b", "has no request"),
        ('%h %{%j}t "%r"', "cannot read %j"),
        ('%h %{%d %T}t "%r"', "--month"),
        ("%h " * 2000, "at most 4096"),
    ],
    ids=lambda text: text[:12],
)
def test_a_useless_format_is_explained(pasted, cause):
    with pytest.raises(InputError, match=cause):
        scan([COMBINED], log_format=pasted)


@given(st.datetimes(datetime(1971, 1, 1), datetime(2099, 1, 1)), st.integers(-720, 840))  # noqa: DTZ001
def test_times_agree_with_python(naive, minutes):
    moment = naive.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    exact, whole = moment.timestamp(), moment.replace(microsecond=0).timestamp()
    micros = int(whole) * 10**6 + moment.microsecond
    spelled = {f"{moment:%d/%b/%Y:%H:%M:%S %z}": whole, moment.isoformat(): exact}
    if whole >= 10**9:
        spelled |= {str(micros): exact, f"{micros}000": exact, f"{int(whole)}000": whole}
    assert column(scan([line(at=text) for text in spelled]), "time") == list(spelled.values())


def test_local_times_follow_the_clocks():
    stamps = ["2024-03-10 01:30:00", "2024-03-10 02:30:00", "2024-03-10 04:00:00"]
    rows = scan([line(at=stamp) for stamp in stamps], log_zone="America/New_York")
    utc = [f"{datetime.fromtimestamp(time, UTC):%H:%M}" for time in column(rows, "time")]
    assert utc == ["06:30", "07:30", "08:00"]


@given(st.ip_addresses(), st.ip_addresses(), st.integers(0, 32))
def test_addresses_agree_with_python(address, other, prefix):
    wrapped = f"[{address}]:443" if address.version == 6 else f"::ffff:{address}"
    spellings = [str(address), address.exploded.upper(), wrapped]
    network = ipaddress.ip_network((other, prefix), strict=False)
    if network.version == 4 or prefix:
        lines = [line(client=text, more=' "gateway.example"') for text in spellings]
        *users, behind = column(
            scan([*lines, line(client="gateway.example")], proxies=(str(network),)), "user"
        )
        assert len(set(users)) == 1
        mapped = getattr(address, "ipv4_mapped", None)
        if not mapped and address.version == network.version:
            assert (users[0] == behind) == (address in network)


def test_a_login_or_a_cookie_is_one_visitor_anywhere():
    def users(values, **rules):
        lines = [
            line(client=f"192.0.2.{n}", agent=f"App/{n}", **value) for n, value in enumerate(values)
        ]
        found = column(scan(lines, **rules), "user")
        return [found.index(user) for user in found]

    assert users({"login": name} for name in ["ann lee", "ann lee", "bo", "-", "-"]) == [
        0,
        0,
        2,
        3,
        4,
    ]
    extended = '%h %l %u %t "%r" %s %b "%{Referer}i" "%{User-Agent}i" '
    jars = [{"more": f' "{jar}"'} for jar in ["a=1; id=x", "id=x", "xid=x", "id=y; a=1", "id=x"]]
    assert users(jars, log_format=extended + '"%{Cookie}i"', cookie="id") == [0, 0, 2, 3, 0]
    assert users(jars, log_format=extended + '"%{id}C"') == [0, 1, 2, 3, 1]


def test_damaged_lines_never_crash_the_scanner_or_touch_their_neighbours():
    chance = random.Random(0)
    pieces = [
        b'"',
        b"\\",
        b" ",
        b"%",
        b"\\u",
        b"\\ud83d",
        b"[",
        b"{",
        b":",
        b"\xff",
        b"\0",
        b"?",
        b"",
    ]
    (expected,) = scan([COMBINED])
    for text, options in SPELLINGS.values():
        lines = []
        for _ in range(1500):
            data = bytearray(text.strip().encode())
            for _ in range(chance.randint(1, 4)):
                at = chance.randrange(len(data) + 1)
                data[at : at + chance.choice([0, 1, 5, 300])] = chance.choice(pieces)
            lines += [bytes(data), text.strip().encode()]
        assert scan(b"\n".join(lines), **options)[1::2] == [expected] * 1500


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*"\"' []\\$%{}t", "%h", "%t", "%r", "%{%s}t", "$ip", "$ts", "$uri"]))
)
def test_any_format_string_is_used_or_refused(pieces):
    with suppress(InputError):
        assert len(scan([COMBINED], log_format="%h %t %r" + "".join(pieces))) == 1


def test_the_keyed_hash_is_siphash_as_python_has_it():
    words = np.array([[1, -2], [2**62, 7]])
    program = f"print([hash(data) for data in {[row.tobytes() for row in words]}])"
    python = subprocess.check_output([sys.executable, "-c", program], env={"PYTHONHASHSEED": "0"})
    assert keyed_hashes(bytes(16), *words.T.copy()).tolist() == json.loads(python)


def test_stored_hashes_never_change():
    assert hash_texts(pa.array(["/", "/" * 20, "/新闻" * 20])).tolist() == [
        8306411620141280668,
        -2183264462411556786,
        -7146934228053533035,
    ]
    clients = [line(), line(client="2001:db8::1"), line(client="pc.example"), line(login="ann")]
    assert column(scan(clients), "user") == [
        4721923411017574875,
        -5337930153390010838,
        -2843882418044960242,
        -2198793735366634620,
    ]
