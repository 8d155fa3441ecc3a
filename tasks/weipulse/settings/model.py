"""The top level of the settings."""

from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from weipulse.settings.activity import ActivitySettings
from weipulse.settings.airflow import AirflowSettings
from weipulse.settings.hadoop import HadoopSettings
from weipulse.settings.patterns import PatternSettings
from weipulse.settings.section import Name, Section
from weipulse.settings.topics import TopicSettings
from weipulse.settings.weblogs import Site
from weipulse.settings.weibo import Group, WeiboSettings
from weipulse.window import DEFAULT_ZONE


class Settings(Section):
    home: Path
    engine: Annotated[Literal["local", "hadoop"], BeforeValidator(lambda v: str(v).lower())] = (
        Field("local", description="Where jobs run: `local` or `hadoop`.")
    )
    store: str | None = Field(
        None, description="A folder or `hdfs://` path for the tables; `store` in the home if unset."
    )
    zone: str = Field(
        DEFAULT_ZONE, description="Days are cut in this time zone. Fixed once data is stored."
    )
    threads: int | None = Field(
        None, ge=1, description="Threads of the local engine; every core if unset."
    )
    shuffle_memory_mb: int = Field(
        512, ge=0, description="The local engine keeps this much shuffle in memory, then spills."
    )
    retention_days: int | None = Field(
        None, ge=1, description="Daily runs delete stored days older than this; off if unset."
    )
    generated: bool = Field(False, description="Label reports as made from generated data.")

    activity: ActivitySettings = Field(default_factory=ActivitySettings)
    weibo: WeiboSettings = Field(default_factory=WeiboSettings)
    groups: dict[Name, Group] = Field(default_factory=dict)
    topics: TopicSettings = Field(default_factory=TopicSettings)
    sites: dict[Name, Site] = Field(default_factory=dict)
    patterns: PatternSettings = Field(default_factory=PatternSettings)
    hadoop: HadoopSettings = Field(default_factory=HadoopSettings)
    airflow: AirflowSettings = Field(default_factory=AirflowSettings)

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, OSError):
            raise ValueError(f"{zone!r} is not a time zone such as {DEFAULT_ZONE}") from None
        return zone

    @field_validator("store")
    @classmethod
    def _absolute_store(cls, store: str | None, info: ValidationInfo) -> str | None:
        if not store or store.startswith("hdfs://"):
            return store or None
        if "://" in store:
            raise ValueError("the store must be a local folder or an hdfs:// path")
        return str(info.data["home"] / Path(store).expanduser())
