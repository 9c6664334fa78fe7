"""Shares as a reader sees them."""

import math


def percent(share: float, bound: int = 0) -> str:
    """To a tenth of a percent; an upper (1) or lower (−1) bound is rounded outwards."""
    tenths = bound * math.ceil(bound * share * 1000 - 1e-6) if bound else round(share * 1000)
    return f"{tenths / 10:g}%"
