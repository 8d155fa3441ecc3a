"""Settings of the crawler, and the groups of users that it follows."""

from weipulse.settings.section import Section


class WeiboSettings(Section):
    pass


class Group(Section):
    pass
