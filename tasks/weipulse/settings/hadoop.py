"""Settings of the Hadoop engine."""

from pydantic import Field, field_validator

from weipulse.settings.section import Section


class HadoopSettings(Section):
    queue: str | None = Field(None, description="The YARN queue; the cluster's default if unset.")
    container_memory_mb: int = Field(
        2048, ge=512, description="Memory of one map or reduce container, Python's included."
    )
    reducers: int | None = Field(
        None, ge=1, description="Reducers of a job; chosen from the input's size if unset."
    )
    split_mb: float | None = Field(
        None, gt=0, description="Input of one map task; chosen from the job and its input if unset."
    )
    folder: str = Field(
        "weipulse",
        min_length=1,
        description="The HDFS folder for uploads, shipped code and running jobs. "
        "A relative path starts at your HDFS home.",
    )
    python: str | None = Field(
        None,
        description="The workers' bare Python, of the same minor version as this one; "
        "`python3.N` on their path if unset.",
    )
    environment: str | None = Field(
        None,
        description="A virtual environment that every worker has, with the packages that jobs use. "
        "Only weipulse's own code and pydoop are shipped then.",
    )
    properties: dict[str, str] = Field(
        default_factory=dict,
        description='More Hadoop properties for every job: `{"mapreduce.job.priority" = "LOW"}`.',
    )

    @field_validator("properties", mode="before")
    @classmethod
    def _as_hadoop_spells_them(cls, properties: object) -> object:
        return _flat(properties) if isinstance(properties, dict) else properties


def _flat(table: dict[str, object], prefix: str = "") -> dict[str, object]:
    """TOML reads an unquoted `mapreduce.job.priority` as nested tables, and `true` as a boolean."""
    flat: dict[str, object] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = str(value).lower() if isinstance(value, int | float) else value
    return flat
