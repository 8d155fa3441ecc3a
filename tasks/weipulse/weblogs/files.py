"""Find the log files that paths, folders and patterns stand for."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from weipulse.errors import InputError


def find_files(paths: Sequence[Path | str]) -> list[str]:
    """Folders are searched to any depth, without hidden files. A pattern may match nothing."""
    found: dict[str, str] = {}
    for given in map(os.path.abspath, paths):
        is_pattern = glob.escape(given) != given and not os.path.exists(given)
        if is_pattern and os.path.isdir(_folder_before_wildcards(given)):
            matches = sorted(glob.glob(given, recursive=True))
        elif not os.path.exists(given):
            raise InputError(f"Cannot read {given}: there is no such file or folder.")
        elif not (os.path.isfile(given) or os.path.isdir(given)):
            raise InputError(f"{given} is a pipe or a device. Save the log to a file first.")
        else:
            matches = [given]
        for path in (path for match in matches for path in _files_in(match)):
            found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _folder_before_wildcards(pattern: str) -> str:
    return next(str(up) for up in Path(pattern).parents if glob.escape(str(up)) == str(up))


def _files_in(path: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    if os.path.isfile(path):
        yield path
    elif os.path.isdir(path):
        for folder, folders, names in os.walk(path, onerror=refuse):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            shown = (f"{folder}/{name}" for name in sorted(names) if not name.startswith("."))
            yield from filter(os.path.isfile, shown)
