"""Read the settings from their three sources, and explain what is wrong with them."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from weipulse.errors import InputError
from weipulse.settings.model import Settings
from weipulse.settings.section import Section, home_being_loaded
from weipulse.text import read_text

SETTINGS_FILE = "weipulse.toml"


class _LayeredSettings(Settings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WEIPULSE_", env_nested_delimiter="__", env_ignore_empty=True
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        written = _read_file(home_being_loaded.get() / SETTINGS_FILE)
        return init_settings, env_settings, InitSettingsSource(settings_cls, written)


def load_settings(home: str | Path | None = None, **overrides: Any) -> Settings:
    """Overrides that are None are ignored, so optional flags can be passed as they are."""
    chosen = str(home or os.environ.get("WEIPULSE_HOME") or "~/weipulse")
    if "://" in chosen:
        raise InputError(
            f"The home must be a local folder, not {chosen}. To keep the tables on HDFS, "
            "set WEIPULSE_STORE to that path."
        )
    folder = Path(chosen).expanduser().absolute()
    token = home_being_loaded.set(folder)
    try:
        return _LayeredSettings(home=folder, **_without_none(overrides))
    except ValidationError as error:
        problems = "; ".join(_explain(problem) for problem in error.errors())
        raise InputError(
            f"Bad setting in {folder / SETTINGS_FILE}, a WEIPULSE_* variable or a flag: {problems}"
        ) from None
    except SettingsError as error:
        raise InputError(
            f"A WEIPULSE_* variable that holds a list or a section must be JSON: {error}"
        ) from None
    finally:
        home_being_loaded.reset(token)


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_none(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value is not None
    }


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a settings file.") from None


def _explain(problem: ErrorDetails) -> str:
    """The value is left out: it could be a cookie put in the wrong place."""
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"{name}: {problem['msg']}"
    known = {field for section in Section.__subclasses__() for field in section.model_fields}
    typed = str(problem["loc"][-1])
    if typed in known:
        return f"{name}: this setting belongs under another [section]"
    close = difflib.get_close_matches(typed.lower(), known, n=1)
    return f"{name}: no such setting" + (f" (did you mean {close[0]}?)" if close else "")
