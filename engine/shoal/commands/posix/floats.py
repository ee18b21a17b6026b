"""Reads and formats x86's 80-bit long double, which `printf` uses: with a double, 2.675 would round the other way."""

import re

_NUMBER = (
    r"(?ai)\s*+([+-]?)(?:(inf(?:inity)?|nan)"
    r"|0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)(?:p([+-]?[0-9]{1,9}))?"
    r"|(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:e([+-]?[0-9]{1,9}))?)"
)
_MOST_DIGITS = 4000  # Within what Python converts at once, and far more than can matter.
_EXACT_PLACES = 16500  # No long double has a digit further out than this.


class LongDouble:
    """`mantissa * 2 ** exponent`, or else `special`, which is "inf" or "nan"."""

    __slots__ = ("exponent", "mantissa", "negative", "special")

    def __init__(self, negative: bool = False, mantissa: int = 0, exponent: int = 0, special: str = "") -> None:
        self.negative = negative
        self.mantissa = mantissa
        self.exponent = exponent
        self.special = special

    def scaled(self, places: int) -> int:
        """The magnitude times `10 ** places`, rounded to a whole number."""
        numerator = self.mantissa * 10 ** max(places, 0) << max(self.exponent, 0)
        return _divide(numerator, 10 ** max(-places, 0) << max(-self.exponent, 0))


def _divide(numerator: int, denominator: int) -> int:
    """Round half to even."""
    quotient, remainder = divmod(numerator, denominator)
    return quotient + (2 * remainder + (quotient & 1) > denominator)


def parse_float(text: str) -> tuple[LongDouble, int]:
    """The number at the start of `text`, and its length."""
    match = re.match(_NUMBER, text)
    if match is None:
        return LongDouble(), 0
    sign, special, hex_whole, hex_fraction, twos, whole, fraction, tens = match.groups()
    negative = sign == "-"
    if special:
        return LongDouble(negative, special=special[:3].lower()), match.end()
    if whole is None:
        base, whole, fraction, power = 16, hex_whole, hex_fraction, twos
    else:
        base, power = 10, tens
    digits = (whole + fraction).lstrip("0")
    places = max(len(digits) - _MOST_DIGITS, 0) - len(fraction)
    value = int(digits[:_MOST_DIGITS] or "0", base)
    radix, exponent = (2, 4 * places + int(power or 0)) if base == 16 else (10, places + int(power or 0))
    exponent = max(min(exponent, 40_000), -40_000)
    return _nearest(negative, value * radix ** max(exponent, 0), radix ** max(-exponent, 0)), match.end()


def _nearest(negative: bool, numerator: int, denominator: int) -> LongDouble:
    exponent = numerator.bit_length() - denominator.bit_length() - 64
    if (numerator << max(-exponent, 0)) // (denominator << max(exponent, 0)) >> 64:
        exponent += 1
    exponent = max(exponent, -16445)
    mantissa = _divide(numerator << max(-exponent, 0), denominator << max(exponent, 0))
    if mantissa >> 64:
        mantissa, exponent = mantissa >> 1, exponent + 1
    if mantissa and exponent > 16320:
        return LongDouble(negative, special="inf")
    return LongDouble(negative, mantissa, exponent if mantissa else 0)


def _digits(number: int) -> str:
    if number.bit_length() < 2000:
        return str(number)
    high, low = divmod(number, 10 ** (half := number.bit_length() * 3 // 20))
    return _digits(high) + _digits(low).rjust(half, "0")


def format_float(number: LongDouble, conversion: str, precision: int | None, alternate: bool) -> str:
    """The magnitude under `%f`, `%e`, `%g` or `%a`, in lower case."""
    if number.special:
        return number.special
    if conversion == "a":
        return _hexadecimal(number, precision, alternate)
    places = 6 if precision is None else precision
    suffix = ""
    if conversion == "f":
        whole, fraction = _fixed(number, places)
    else:
        if conversion == "g":
            places = max(places - 1, 0)
        whole, fraction, power = _scientific(number, places)
        if conversion == "g" and -4 <= power <= places:
            whole, fraction = _fixed(number, places - power)
        else:
            suffix = f"e{power:+03d}"
        if conversion == "g" and not alternate:
            fraction = fraction.rstrip("0")
    return whole + ("." if fraction or alternate else "") + fraction + suffix


def _fixed(number: LongDouble, places: int) -> tuple[str, str]:
    exact = min(places, _EXACT_PLACES)
    digits = _digits(number.scaled(exact)).rjust(exact + 1, "0")
    return digits[: len(digits) - exact], digits[len(digits) - exact :].ljust(places, "0")


def _scientific(number: LongDouble, places: int) -> tuple[str, str, int]:
    if not number.mantissa:
        return "0", "0" * places, 0
    exact = min(places, _EXACT_PLACES)
    power = int((number.mantissa.bit_length() + number.exponent - 1) * 0.30102999566398 // 1) - 1
    while len(digits := _digits(number.scaled(exact - power))) > exact + 1:
        power += 1
    return digits[0], digits[1:].ljust(places, "0"), power


def _hexadecimal(number: LongDouble, precision: int | None, alternate: bool) -> str:
    places = 15 if precision is None else min(precision, 15)
    digits = format(_divide(number.mantissa, 16 ** (15 - places)), f"0{places + 1}x")
    power = number.exponent + 60 if number.mantissa else 0
    if len(digits) > places + 1:
        digits, power = digits[:-1], power + 4
    fraction = digits[1:].rstrip("0") if precision is None else digits[1:].ljust(precision, "0")
    return f"0x{digits[0]}{'.' if fraction or alternate else ''}{fraction}p{power:+d}"
