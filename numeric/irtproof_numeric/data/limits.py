"""Stated limits. Input past one is refused before any work starts."""

from numbers import Integral

from irtproof_numeric.data.errors import InputError

BANK_ITEMS = 100_000
TEST_ITEMS = 10_000
CATEGORIES = 101
CUTS = 20
ATTEMPTS = 100
DIGITS = 1_000
EXAMINEES = 10**10
# Keeps D a (θ − b), and its square, far inside the float64 range.
MAGNITUDE = 10**6


def require_count(name: str, value: object, *, least: int = 1, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number; got {value!r}")
    if not least <= int(value) <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}; got {int(value):,}")


def require_seed(seed: object) -> None:
    require_count("the seed", seed, least=0, most=2**63 - 1)


def retested(examinees: int) -> int:
    """How many of a simulation's examinees take the test again, for its consistency."""
    return min(examinees, max(50_000, examinees // 10))
