"""How values read on the page. Everything returned is plain text, which the templates escape."""

import math
from typing import Any

SHARE_COLUMNS = {
    "share",
    "relative",
    "support",
    "confidence",
    "precision",
    "recall",
    "f1",
    "bayes_f1",
    "usual",
}


def cell_text(value: Any, column: str = "") -> str:
    if column == "change":
        return (
            "new"
            if value is None
            else f"▲ {value}"
            if value > 0
            else f"▼ {-value}"
            if value
            else "–"
        )
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value) if column in ("uid", "id") else f"{value:,}"
    if isinstance(value, float):
        return _fraction_text(value, column)
    return str(value)


def _fraction_text(value: float, column: str) -> str:
    if not math.isfinite(value):
        return "∞" if value > 0 else "–"
    if column in SHARE_COLUMNS:
        return f"{value:.2%}" if 0 < value < 0.01 else f"{value:.1%}"
    return f"{value:.4f}" if column == "leverage" else f"{value:,.2f}"


def shortened(text: str, most: int) -> str:
    """Fit a label in `most` narrow characters, keeping both of its ends."""
    fits = most * len(text) // max(1, sum(1 + (ord(sign) > 0x2E7F) for sign in text))
    return text if len(text) <= fits else f"{text[: fits // 3]}…{text[-(fits - fits // 3 - 1) :]}"
