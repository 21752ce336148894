"""Small pieces that messages and sentences share."""

from collections.abc import Iterable

SIMULATED = "These data are simulated. Nothing here is a finding about real people or real tests."
STARS = (
    "R² beats chance, allowing for the number of {} (false discovery rate: * under 5%, ** under 1%, "
    "*** under 0.1%)."
)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def listed(texts: Iterable[str], most: int = 6, quote: bool = True) -> str:
    """`'a', 'b' and 3 more`."""
    items = [quoted(text) if quote else text for text in texts]
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def dimensions(shape: Iterable[int]) -> str:
    """`268 × 268`."""
    return " × ".join(map(str, shape))


def flag(option: str) -> str:
    """`--match-by-order` for `match_by_order`."""
    return f"--{option.replace('_', '-')}"


def with_interval(estimate: float, low: float, high: float, sign: str = "") -> str:
    """`0.120 (95% interval 0.050 to 0.190)`. A `sign` of "+" marks a positive estimate too."""
    return f"{estimate:{sign}z.3f} (95% interval {low:z.3f} to {high:z.3f})"


def number(value: float, spec: str = ".2f") -> str:
    """For a sentence: with a true minus sign, and never −0."""
    return f"{value:z{spec}}".replace("-", "−")


def interval_text(low: float, high: float, spec: str = ".2f") -> str:
    return f"95% interval {number(low, spec)} to {number(high, spec)}"


def p_text(p: float, symbol: str = "p") -> str:
    return f"{symbol} < 0.001" if p < 0.001 else f"{symbol} = {p:.2g}"
