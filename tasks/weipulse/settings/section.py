"""What the sections of the settings file share."""

from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

DEFAULT_NAME = "main"
home_being_loaded: ContextVar[Path] = ContextVar("home_being_loaded")

# Names of groups and sites become folder names, on HDFS too.
Name = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]
# A relative path in the settings starts at the home, wherever the process was started.
HomePath = Annotated[
    Path, AfterValidator(lambda path: home_being_loaded.get(Path.cwd()) / path.expanduser())
]


class Section(BaseModel):
    """Give each field a `description`: `weipulse init` and the settings page are made from it."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
