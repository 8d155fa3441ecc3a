"""What every step works with: the settings, the store and a runner."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from weipulse.engine import LocalRunner, Runner
from weipulse.settings import Settings, load_settings
from weipulse.store import Store
from weipulse.store.files import is_hdfs
from weipulse.window import Moment, Window


@dataclass(frozen=True)
class Workspace:
    settings: Settings

    @classmethod
    def open(cls, **overrides: Any) -> "Workspace":
        """Overrides that are not None win over the environment and the settings file."""
        return cls(load_settings(**overrides))

    @cached_property
    def store(self) -> Store:
        settings = self.settings
        root = settings.store or str(settings.home / "store")
        if is_hdfs(root):
            from weipulse.engine.hadoop.installation import activate

            activate(settings)
        return Store(root, locks=settings.home / "locks", zone=settings.zone)

    @cached_property
    def runner(self) -> Runner:
        if self.settings.engine == "hadoop":
            from weipulse.engine.hadoop.runner import HadoopRunner

            return HadoopRunner(self.settings)
        return LocalRunner(
            threads=self.settings.threads,
            memory_budget=self.settings.shuffle_memory_mb << 20,
            spill_folder=self.settings.home / "spill",
        )

    def window(self, since: Moment | None = None, until: Moment | None = None) -> Window:
        return Window.between(since, until, self.settings.zone)

    def days_ending_on(self, day: date | str, days: int = 1) -> Window:
        return Window.ending_on(day, days, self.settings.zone)
