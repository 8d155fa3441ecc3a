"""Settings of the Hadoop engine."""

from weipulse.settings.section import Section


class HadoopSettings(Section):
    pass
