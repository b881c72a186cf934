"""Figures as the user reads them, the same on screen and in exports."""


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """Never rounds to all or none when it is not."""
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    shown = min(100 * share, 100 - step) if share < 1 else 100 * share
    return f"{shown:.{decimals}f}%"


def figure(value: float) -> str:
    """About three significant digits, with an exponent only where it is needed."""
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"
    return text.replace("-", "−")
