"""Find the files under the given paths, and tell what their names can."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from weipulse.errors import InputError
from weipulse.tabular.unpacking import inner_name

TEXT_SUFFIXES = (".txt", ".dat", ".csv", ".tsv")
DATABASE_SUFFIXES = (".db", ".sqlite")
_OTHER_SUFFIXES = (".xlsx", ".xls", ".json", ".jsonl", ".ndjson", ".parquet")
# The list's lines, `uid nickname date`, would pass for posts.
_CRAWLER_SETTINGS = ("user_id_list.txt", "config.json")
# Copies are named like "5492443184 (2).csv". Eight digits from 2000 on are more likely a day.
_UID = re.compile(r"(?!20\d{6}(?!\d))\d{5,12}(?!\d)")


def find_files(paths: Iterable[str | Path]) -> dict[Path, bool]:
    """Each file once, and whether it was named itself rather than found in a folder."""
    files: dict[str, tuple[Path, bool]] = {}
    for path in (Path(given).expanduser() for given in paths):
        if os.path.isdir(path):
            for found in _walk(path):
                files.setdefault(os.path.realpath(found), (found, False))
        else:
            files[os.path.realpath(path)] = (path, True)
    return dict(files.values())


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(f for f in folders if os.path.realpath(f"{parent}/{f}") not in visited)
        yield from (Path(parent, name) for name in sorted(names))


def suffix_of(path: Path) -> str:
    return inner_name(path).suffix.lower()


def reason_to_pass_over(path: Path) -> str | None:
    """For a file found in a folder: why its name alone shows that it is not data."""
    if path.name.startswith((".", "~$")):
        return "hidden or temporary"
    if path.name.lower() in _CRAWLER_SETTINGS:
        return "a crawler's settings"
    if suffix_of(path) not in TEXT_SUFFIXES + DATABASE_SUFFIXES + _OTHER_SUFFIXES:
        return "not a table, by its name"
    return None


def author_of(path: Path) -> tuple[int | None, str | None]:
    """The uid and nickname in `weibo/<nickname or uid>/<uid>.csv`, as two crawlers name files."""
    folder = path.absolute().parent
    uid = _UID.match(path.name) or _UID.fullmatch(folder.name)
    if not uid:
        return None, None
    is_nickname = folder.parent.name in ("weibo", "weibo_data") and not folder.name.isdigit()
    return int(uid[0]), printable(folder.name) if is_nickname else None


def printable(path: str | Path) -> str:
    """An archive from Windows can leave names in GBK, which Python holds as unprintable codes."""
    return os.fsencode(path).decode(errors="backslashreplace")
