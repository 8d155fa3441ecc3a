"""Settings of one website's logs."""

from pydantic import Field

from weipulse.settings.section import HomePath, Section


class Site(Section):
    logs: tuple[HomePath, ...] = Field((), description="Log files or folders to collect.")
