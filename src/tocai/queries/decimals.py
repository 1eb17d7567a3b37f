"""A decimal in an answer, whichever engine gave it."""


def decimal_cell(digits: str) -> float | str:
    """A double, unless that would round its whole part. A number with an exponent is a double already."""
    number = float(digits)
    return number if abs(number) < 2**53 or "e" in digits.lower() else digits
