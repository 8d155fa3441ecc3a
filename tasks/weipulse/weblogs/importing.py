"""Read what is new in a site's logs into the store, in one publication."""

from collections import Counter
from typing import Any

from weipulse.engine import JobResult
from weipulse.errors import InputError, PermanentError, WeipulseError
from weipulse.store import Publication, Snapshot
from weipulse.store.manifest import Manifest
from weipulse.store.weblog_tables import STEPS, TRANSACTIONS
from weipulse.weblogs import tables
from weipulse.weblogs.arrivals import Arrivals
from weipulse.weblogs.key import fingerprint, key_file, load_key
from weipulse.weblogs.parse_job import ParseLogs
from weipulse.weblogs.parsing.compiled import compile_rules
from weipulse.weblogs.planning import Planner, Reading
from weipulse.weblogs.sites import reading_rules
from weipulse.weblogs.sources import HEAD_BYTES, Sources, read_text_at
from weipulse.weblogs.tables import SOURCES
from weipulse.window import today_in
from weipulse.workspace import Workspace

_DAILY_TABLES = (
    *(tables.HITS, tables.DROPS, tables.UNPARSED, tables.BOT_HITS),
    *(tables.SESSIONS, tables.PAGE_VIEWS, TRANSACTIONS, STEPS),
)


class Import:
    """Making one plans it. With `afresh`, what is stored of the site is replaced when it is run."""

    def __init__(self, ws: Workspace, site: str, paths: list[str], afresh: bool = False) -> None:
        self._ws = ws
        self._site = site
        self._rules = reading_rules(ws.settings, site)
        compile_rules(self._rules)  # A bad format is reported even if no file needs it.
        self._key_path = str(key_file(ws.settings.home))
        self._key = load_key(self._key_path)
        self._afresh = afresh
        self._advice: list[str] = []
        self._snapshot = (
            Snapshot(ws.store.root, Manifest(ws.store.zone)) if afresh else ws.store.snapshot()
        )
        stored = self._snapshot.partition(SOURCES, site=site)
        self._note: dict[str, Any] = (
            stored.note if stored else {"key": self._key_name, "imports": 0}
        )
        if self._note["key"] != self._key_name:
            raise PermanentError(
                f"The stored logs of {site} were hashed under another key than {self._key_path}. "
                "Put that key back, or import all its logs again with --afresh."
            )
        self._sources = Sources(self._snapshot.read(SOURCES, site=site), self._key)
        self.plan = Planner(self._sources, self._rules, self._key).plan(paths)
        if self.plan.faults and not (self.plan.readings or self.plan.repeats):
            raise InputError(" ".join(self.plan.fault_sentences[:3]))

    @property
    def _key_name(self) -> str:
        return fingerprint(self._key, b"the name of this key")

    def run(self) -> dict[str, Any]:
        readings = self.plan.readings
        known = sum(each.source.parsed + each.source.unparsed for each in readings)
        requests, unparsed = self._read_and_publish() if readings else (Counter(), Counter())
        known += sum(source.parsed + source.unparsed for source in self.plan.repeats)
        known += requests.pop("copy", 0) + unparsed.pop("copy", 0)
        unparsed += Counter(unfinished=sum(reading.waits for reading in readings))
        return {
            "site": self._site,
            "read": requests.total() + known + unparsed.total(),
            "added": requests.total(),
            "already_imported": known,
            "rejected": unparsed.total(),
            "rejected_by_reason": dict(sorted(unparsed.items())),
            "faults": self.plan.fault_sentences,
            "advice": self._advice,
        }

    def _read_and_publish(self) -> tuple[Counter[str], Counter[str]]:
        ws, readings = self._ws, self.plan.readings
        ranges = sorted((r for each in readings for r in each.ranges), key=lambda r: r.path)
        with ws.store.scratch("logs") as scratch:
            try:
                job = ParseLogs(self._rules.to_json(), self._key_path)
                result = (
                    ws.runner.run(job, ranges, f"{scratch}/parsed") if ranges else JobResult({})
                )
            finally:
                ws.runner.discard_uploads([self._key_path, *(each.path for each in readings)])
            self._advise(Counter(result.counters))
            lengths = [reading.source.length for reading in readings]
            arrivals = Arrivals(result, self._sources, self._snapshot, self._site)
            for reading, length in zip(readings, lengths, strict=True):
                self._record(reading, has_grown=reading.source.length > length)
            arrivals.mark_copies(scratch)
            with ws.store.publish() as publication:
                if self._afresh:
                    self._drop_stored_days(publication)
                note = self._note | {"imports": self._note["imports"] + 1}
                today = today_in(self._rules.zone)
                arrivals.publish(publication, note["imports"], self._rules.meaning, today)
                publication.replace(SOURCES, {"site": self._site}, self._sources.to_frame(), note)
        return arrivals.verdicts, arrivals.unparsed_verdicts

    def _advise(self, counters: Counter[str]) -> None:
        if not self._rules.proxies and 2 * counters["forwarded"] > counters["hits"]:
            self._advice.append(
                "Most requests came through a proxy, so its address stands for all its visitors. "
                f"List it in `proxies` under [sites.{self._site}], and import with --afresh."
            )

    def _record(self, reading: Reading, has_grown: bool) -> None:
        head = read_text_at(reading.path, 0, HEAD_BYTES)
        if not head.startswith(reading.head):
            raise WeipulseError(f"{reading.path} was rotated while it was being read. Try again.")
        source = reading.source
        source.path, source.header = reading.path, reading.last_header
        source.head = fingerprint(self._key, head[: source.length])
        source.files = [] if has_grown else source.files
        if not reading.waits:
            source.files.append(reading.mark)
        if source.fault:
            self.plan.faults[reading.path] = source.fault

    def _drop_stored_days(self, publication: Publication) -> None:
        snapshot = self._ws.store.snapshot()
        for table in _DAILY_TABLES:
            for partition in snapshot.partitions(table, site=self._site):
                publication.drop(table, partition.keys)
