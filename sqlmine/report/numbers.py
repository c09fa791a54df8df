"""Numbers as the page shows them."""

from decimal import ROUND_HALF_UP, Context, Decimal

_AS_AT_SCHOOL = Context(prec=400, rounding=ROUND_HALF_UP)


def _rounded(number: float, places: int) -> Decimal:
    return Decimal(f"{number:.14g}").quantize(Decimal(10) ** -places, context=_AS_AT_SCHOOL)


def whole(number: float) -> str:
    return f"{_rounded(number, 0):,f}"


def signed(number: float) -> str:
    return f"{int(_rounded(number, 0)):+,}".replace("+0", "0")


def two_places(number: float) -> str:
    return f"{_rounded(number, 2):,f}"


def rough(number: float) -> str:
    """A whole number from 10 up, and two digits below: 1,189 or 2.6 or 0.042."""
    if abs(number) >= 9.95 or number == 0:
        return whole(number)
    return f"{_rounded(number, 1 - Decimal(f'{number:.2g}').adjusted()):f}"


def percent(share: float) -> str:
    if 0.995 <= share < 1:  # 100% would say "always"
        return f"{min(_rounded(share * 100, 1), Decimal('99.9'))}%"
    return f"{rough(share * 100)}%"
