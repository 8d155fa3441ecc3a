"""Settings of the ranking of active users."""

from pydantic import Field

from weipulse.settings.section import Section


class ActivitySettings(Section):
    top: int = Field(10, ge=1, description="How many users a ranking holds.")
    post_weight: float = Field(1, ge=0, le=1000, description="What a post adds to a score.")
    repost_weight: float = Field(1, ge=0, le=1000, description="What a repost adds to a score.")
    comment_weight: float = Field(1, ge=0, le=1000, description="What a comment adds to a score.")
