"""Settings: `weipulse.toml` in the home, then `WEIPULSE_*` variables, then flags."""

from weipulse.settings.loading import SETTINGS_FILE, load_settings
from weipulse.settings.model import Settings
from weipulse.settings.section import DEFAULT_NAME

__all__ = ["DEFAULT_NAME", "SETTINGS_FILE", "Settings", "load_settings"]
