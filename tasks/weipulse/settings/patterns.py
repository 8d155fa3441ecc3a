"""Settings of pattern mining."""

from pydantic import Field

from weipulse.settings.section import Section


class PatternSettings(Section):
    window_days: int = Field(7, ge=1, description="How many days of sessions a daily run mines.")
    support: float | str | None = Field(
        None,
        description='The share of transactions that a pattern needs, such as 0.01 or "1%"; '
        "chosen to suit the data if unset.",
    )
    confidence: float | str = Field(0.3, description="The least confidence of a rule.")
    max_length: int | None = Field(
        None, ge=2, description="The most pages in a rule; 4 if this and the support are unset."
    )
    longest_session: int = Field(
        30,
        ge=2,
        description="When the support is chosen, rules leave out sessions with more distinct "
        "pages than this, as crawlers have.",
    )
    max_itemsets: int | None = Field(
        None,
        ge=1,
        description="Mining stops, and keeps nothing, past this many itemsets. If unset, ten "
        "million, or one million closed or maximal ones.",
    )
    max_rules: int = Field(
        10_000_000, ge=1, description="A run stops, and keeps nothing, past this many rules."
    )
    groups: int | None = Field(
        None, ge=1, le=1000, description="PFP's groups of items; chosen by the engine if unset."
    )
