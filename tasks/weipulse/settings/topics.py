"""Settings of topic classification."""

from weipulse.settings.section import Section


class TopicSettings(Section):
    pass
