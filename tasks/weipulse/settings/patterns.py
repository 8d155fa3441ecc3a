"""Settings of pattern mining."""

from weipulse.settings.section import Section


class PatternSettings(Section):
    pass
