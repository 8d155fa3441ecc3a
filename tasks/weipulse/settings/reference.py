"""Every setting with its default and meaning, as a settings file and as Markdown tables."""

import json
import textwrap
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from weipulse.settings.model import Settings
from weipulse.settings.section import DEFAULT_NAME, Section

_FIRST_LINES = """\
# weipulse's settings. Remove the # before a setting to change it.
# WEIPULSE_* variables and flags win over this file. Relative paths start in this folder.
# The Weibo cookie does not go here: set WEIPULSE_COOKIE, or use an Airflow connection.
"""


def _sections() -> Iterator[tuple[str, dict[str, FieldInfo]]]:
    """Each section's heading, which is empty for the top level, and its settings."""
    fields = Settings.model_fields
    yield "", {name: field for name, field in fields.items() if field.description}
    for name, field in fields.items():
        kind = field.annotation
        if get_origin(kind) is dict:
            yield f"{name}.{DEFAULT_NAME}", get_args(kind)[1].model_fields
        elif isinstance(kind, type) and issubclass(kind, Section):
            yield name, kind.model_fields


def _default(field: FieldInfo) -> str:
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_settings_file() -> str:
    lines = [_FIRST_LINES]
    for heading, fields in _sections():
        if heading:
            lines += ["", f"[{heading}]", ""] if "." not in heading else ["", f"# [{heading}]", ""]
        for name, field in fields.items():
            lines += textwrap.wrap(
                field.description or "", 100, initial_indent="## ", subsequent_indent="## "
            )
            lines += [f"# {name} = {_default(field)}".rstrip(), ""]
    return "\n".join(lines)


def as_markdown() -> str:
    lines = []
    for heading, fields in _sections():
        title = f"`[{heading.replace(DEFAULT_NAME, 'NAME')}]`" if heading else "Top level"
        lines += [f"### {title}", "", "| setting | default | meaning |", "|---|---|---|"]
        for name, field in fields.items():
            default = f"`{_default(field)}`" if _default(field) else ""
            lines.append(f"| `{name}` | {default} | {field.description} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(as_markdown(), end="")
