"""Markdown tables, printed a row at a time because each row takes a while."""

from benchmarks.product import Shares


def head(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def figure(value: float, unit: str) -> str:
    """To three digits, or to a whole number if that has more."""
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:#.3g} {unit}"


def total(shares: Shares, unit: str) -> str:
    parts = ", ".join(f"{role} {value:.{0 if unit == 'MB' else 2}f}" for role, value in shares.items())
    return f"{figure(sum(shares.values()), unit)} ({parts})"
