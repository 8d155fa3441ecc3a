"""The reports that `task.sh` leaves for failed task attempts."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress

from weipulse.errors import InputError, JobError, PermanentError
from weipulse.store.hdfs import hdfs_at

log = logging.getLogger(__name__)


class Failures:
    """A report is a line of JSON if trying again cannot help, then the end of the task's stderr.

    `originals` gives the user's own path for each copy that a message could name.
    """

    def __init__(self, job_name: str, folder: str, originals: Mapping[str, str]) -> None:
        self._job_name = job_name
        self._folder = folder
        self._originals = originals
        self._seen: set[str] = set()
        self.latest = ""

    def check(self) -> None:
        """Log new reports, and raise a task's permanent error as the local runner would."""
        verdicts = []
        # A job outlasts a short absence of the NameNode, and so must this.
        with suppress(JobError):
            verdicts = [verdict for verdict in map(self._read, self._new_paths()) if verdict]
        if verdicts:
            verdict = json.loads(verdicts[0])
            kind = InputError if verdict["bad_input"] else PermanentError
            error = kind(self._with_original_paths(verdict["message"]))
            error.add_note(self.latest)
            raise error

    def _new_paths(self) -> list[str]:
        paths = [entry.path for entry in hdfs_at(self._folder).entries(self._folder)]
        return [path for path in paths if path not in self._seen and not path.endswith("_COPYING_")]

    def _read(self, path: str) -> str:
        with hdfs_at(path).open(path) as file:
            verdict, _, report = file.read().decode(errors="replace").partition("\n")
        self._seen.add(path)
        self.latest = self._with_original_paths(report.strip())
        # A permanent error's own message says it all to someone at a terminal.
        level = logging.INFO if verdict else logging.WARNING
        log.log(level, "A task of %s failed: %s", self._job_name, self.latest)
        return verdict

    def _with_original_paths(self, text: str) -> str:
        for copy, original in self._originals.items():
            text = text.replace(copy, original)
        return text
