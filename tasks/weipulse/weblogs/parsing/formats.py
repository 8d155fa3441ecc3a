"""Formats that are known by name, and the server's own format strings as layouts of fields."""

import re
from dataclasses import dataclass, replace

from weipulse.errors import InputError
from weipulse.weblogs.parsing.fields import Field

W3C_HEADER = "#Fields:"
LONGEST_FORMAT = 4096

# What nginx variables, JSON keys and W3C columns are called, the most telling name first.
NAMES = {
    Field.CLIENT: "remote_addr client_ip clientip clienthost remote_ip c-ip ip client remote_host",
    Field.FORWARDED: "http_x_forwarded_for x-forwarded-for request_x-forwarded-for x_forwarded_for "
    "forwarded_for xff cs(x-forwarded-for) http_x_real_ip http_cf_connecting_ip",
    Field.LOGIN: "remote_user user_id clientusername cs-username c-auth-id",
    Field.COOKIE: "http_cookie cookie request_cookie cs(cookie)",
    Field.HOST: "x-host-header host http_host requesthost clientrequesthost cs-host cs(host) vhost "
    "server_name",
    Field.DATE: "date date-local",
    Field.TIME: "startutc edgestarttimestamp time_iso8601 time_local msec ts @timestamp timestamp "
    "time time-local datetime",
    Field.REQUEST: "request",
    Field.METHOD: "request_method method requestmethod clientrequestmethod cs-method",
    Field.TARGET: "request_uri requestpath clientrequesturi uri path url cs-uri cs-uri-stem",
    Field.QUERY: "args query_string cs-uri-query",
    Field.STATUS: "status downstreamstatus edgeresponsestatus sc-status status_code",
    Field.REFERRER: "http_referer http_referrer referer referrer request_referer "
    "clientrequestreferer cs(referer) cs(referrer)",
    Field.AGENT: "http_user_agent user-agent user_agent request_user-agent clientrequestuseragent "
    "cs(user-agent) useragent agent ua",
}
_BY_NAME = {name: field for field, names in NAMES.items() for name in names.split()}
_BY_LETTER = {
    "h": Field.CLIENT,
    "a": Field.CLIENT,
    "u": Field.LOGIN,
    "v": Field.HOST,
    "V": Field.HOST,
    "t": Field.TIME,
    "r": Field.REQUEST,
    "m": Field.METHOD,
    "U": Field.TARGET,
    "q": Field.QUERY,
    "s": Field.STATUS,
}

_BALANCER = '$time $name $remote_addr $target $t $t $t $status $code $in $out "$request" "$ua"'
_S3 = (
    '$owner $bucket [$time] $ip $requester $id $operation $key "$request" $status $error $sent '
    '$size $t $t "$referer" "$ua"'
)
_HAPROXY = '$syslog]: $ip [$time] $frontend $backend $timers $status $rest "$request"'

# `%f` is an optional fraction, `%z` an optional offset, `%_` any one byte and `%s` a Unix time.
TIME_PATTERNS = ("%d/%b/%Y:%H:%M:%S%f%z", "%Y-%m-%d%_%H:%M:%S%f%z", "%s")
_TIME_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%e": "%d", "%h": "%b", " %z": "%z"}

_APACHE_DIRECTIVE = re.compile(r"%(?:!?\d{3}(?:,\d{3})*)?[<>]?(?:\{([^}]*)\})?(\^t[io]|[a-zA-Z])")
_NGINX_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


@dataclass(frozen=True)
class Slot:
    """A field and the text before it. A layout's last slot holds only its closing text."""

    before: str
    field: Field = Field.IGNORED


@dataclass(frozen=True)
class Layout:
    slots: tuple[Slot, ...]
    # Whether a field without quotes may hold spaces.
    loose: bool = False
    time_pattern: str = ""
    # Whether the cookie field holds one cookie's value, and not the whole header.
    names_cookie: bool = False


def presets() -> list[Layout]:
    """ELB, ALB, S3 and HAProxy."""
    strict = (_translate(text) for text in (_BALANCER, f"$type {_BALANCER}", _S3))
    return [*(replace(layout, loose=False) for layout in strict), _translate(_HAPROXY)]


def custom_layout(pasted: str) -> Layout:
    """From an Apache `LogFormat` or nginx `log_format`: the bare string or the whole directive."""
    if len(pasted) > LONGEST_FORMAT:
        raise InputError(f"A log format can have at most {LONGEST_FORMAT} characters.")
    layout = _translate(_format_string(pasted.strip()))
    _check_fields({slot.field for slot in layout.slots}, f"The log format {pasted!r}")
    return layout


def w3c_columns(header: str) -> list[Field]:
    names = header.removeprefix(W3C_HEADER).lower().split()
    columns = [_BY_NAME.get(name, Field.IGNORED) for name in names]
    _check_fields(set(columns), f"The {W3C_HEADER} line")
    return columns


def _check_fields(fields: set[Field], subject: str) -> None:
    needs = {
        "client address": {Field.CLIENT, Field.FORWARDED, Field.LOGIN, Field.COOKIE},
        "time": {Field.TIME},
        "request": {Field.REQUEST, Field.TARGET},
    }
    if missing := [name for name, any_of in needs.items() if not fields & any_of]:
        raise InputError(
            f"{subject} has no {' and no '.join(missing)}. A format is an Apache LogFormat, an "
            f"nginx log_format or a {W3C_HEADER} line, as the server's configuration has it."
        )


def _format_string(pasted: str) -> str:
    strings = re.findall(r"""(["'])((?:\\.|(?!\1)[^\\])*)\1""", pasted, re.DOTALL)
    is_directive = re.match(r"(?i)(LogFormat|log_format)\s", pasted)
    is_quoted = pasted.startswith("'") or (len(strings) == 1 and pasted.startswith('"'))
    if is_directive or is_quoted:
        pasted = "".join(text for _, text in strings)
    return re.sub(r"""\\(["'\\t])""", lambda found: found[1].replace("t", "\t"), pasted)


def _translate(text: str) -> Layout:
    is_nginx = len(_NGINX_VARIABLE.findall(text)) > len(_APACHE_DIRECTIVE.findall(text))
    if not is_nginx:
        text = text.replace("%t", "[%{}t]").replace("%U%q", "%U")
        text = re.sub(r"%\{([^}]*)\}t\.%\{[mu]sec_frac\}t", r"%{\1%f}t", text)
        text = re.sub(r"%\{([^}]*)\}t( ?)%\{(%[^}]*)\}t", r"%{\1\2\3}t", text)
    slots: list[Slot] = []
    time_pattern, names_cookie, position = "", False, 0
    for found in (_NGINX_VARIABLE if is_nginx else _APACHE_DIRECTIVE).finditer(text):
        argument, name = found.groups("")
        field = _nginx_field(argument or name) if is_nginx else _apache_field(argument, name)
        before, position = text[position : found.start()].replace("%%", "%"), found.end()
        if slots and not before:
            # Nothing tells two touching fields apart, as in `$host$request_uri`.
            last = slots.pop()
            joined = {last.field, field}
            field = Field.TARGET if Field.TARGET in joined else max(joined)
            before = last.before
        if field in {slot.field for slot in slots}:
            field = Field.IGNORED
        if field == Field.TIME and "%" in argument:
            time_pattern = _time_pattern(argument)
        if field == Field.COOKIE:
            names_cookie = (argument or name).lower() not in ("cookie", "http_cookie")
        slots.append(Slot(before, field))
    closing = Slot(text[position:].replace("%%", "%"))
    return Layout((*slots, closing), True, time_pattern, names_cookie)


def _nginx_field(name: str) -> Field:
    if name.startswith("cookie_") or name == "uid_got":
        return Field.COOKIE
    return _BY_NAME.get(name.lower(), Field.IGNORED)


def _apache_field(argument: str, letter: str) -> Field:
    if letter == "i":
        return _BY_NAME.get("http_" + argument.lower().replace("-", "_"), Field.IGNORED)
    if letter == "C" or (letter, argument.lower()) == ("n", "cookie"):
        return Field.COOKIE
    return _BY_LETTER.get(letter, Field.IGNORED)


def _time_pattern(strftime: str) -> str:
    pattern = strftime.removeprefix("begin:").removeprefix("end:")
    for short, full in _TIME_SHORTHANDS.items():
        pattern = pattern.replace(short, full)
    if unknown := re.findall(r"%(?![YymdHMSbBaAzsf]).?", pattern, re.DOTALL):
        raise InputError(f"weipulse cannot read {unknown[0]} in the time format {strftime!r}.")
    return pattern
