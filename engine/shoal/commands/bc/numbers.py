"""bc's arithmetic. A number is a Decimal whose exponent is minus its scale; results are truncated, never rounded."""

import decimal
from collections.abc import Callable
from decimal import Decimal

from shoal.commands.kit import Failure

MAX_DIGITS = 300_000
"""No single operation on numbers this long takes more than a moment, so the deadline is never overshot."""
ZERO, ONE = Decimal(0), Decimal(1)
EXACT = decimal.Context(
    decimal.MAX_PREC, decimal.ROUND_DOWN, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=[decimal.InvalidOperation]
)
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class RunError(Failure):
    """Ends the current statement, but not the program."""


def scale_of(number: Decimal) -> int:
    exponent = EXACT.subtract(number, number).adjusted()  # A zero keeps the exponent, and is quick to ask.
    return max(-exponent, 0)


def require(digits: int) -> None:
    if digits > MAX_DIGITS:
        raise RunError(f"number would have more than {MAX_DIGITS} digits")


def length_of(number: Decimal) -> int:
    return max(max(number.adjusted() + 1, 0) * bool(number) + scale_of(number), 1)


def truncated(number: Decimal, scale: int) -> Decimal:
    require(max(number.adjusted(), 0) + scale)
    return EXACT.quantize(number, Decimal((0, (1,), -scale)))


def as_integer(number: Decimal) -> int:
    return int(number) if number.adjusted() < 18 else 10**18 * (-1 if number < 0 else 1)


def multiply(left: Decimal, right: Decimal, scale: int) -> Decimal:
    first, second = scale_of(left), scale_of(right)
    return truncated(EXACT.multiply(left, right), min(first + second, max(scale, first, second)))


def divide(left: Decimal, right: Decimal, scale: int) -> Decimal:
    if not right:
        raise RunError("Divide by zero")
    require(left.adjusted() - right.adjusted() + scale)
    return EXACT.scaleb(EXACT.divide_int(EXACT.scaleb(left, scale), right), -scale)


def modulo(left: Decimal, right: Decimal, scale: int) -> Decimal:
    if not right:
        raise RunError("Modulo by zero")
    return EXACT.subtract(left, EXACT.multiply(divide(left, right, scale), right))


def power(base: Decimal, exponent: Decimal, scale: int) -> Decimal:
    times, result, square = as_integer(exponent), ONE, base
    for at, bit in enumerate(bin(abs(times))[:1:-1]):
        require(2 * length_of(square) * (at > 0))
        square = EXACT.multiply(square, square) if at else square
        result = EXACT.multiply(result, square) if bit == "1" else result
    if times < 0:
        return divide(ONE, result, scale)
    return truncated(result, min(scale_of(base) * times, max(scale, scale_of(base))))


def square_root(number: Decimal, scale: int, tick: Callable[[], None]) -> Decimal:
    if number < 0:
        raise RunError("Square root of a negative number")
    if number in (0, 1):
        return Decimal(int(number))
    scale = max(scale, scale_of(number))
    require(number.adjusted() + 2 * scale)
    # Newton's method on whole numbers, from a guess that is a little too large.
    target = EXACT.scaleb(number, 2 * scale)
    rough = decimal.Context(30, Emax=decimal.MAX_EMAX)
    root = EXACT.add(truncated(EXACT.multiply(rough.sqrt(rough.plus(target)), Decimal("1.00000000000000000001")), 0), 1)
    while (better := EXACT.divide_int(EXACT.add(root, EXACT.divide_int(target, root)), 2)) < root:
        tick()
        root = better
    return EXACT.scaleb(root, -scale)


def parse(text: str, base: int, tick: Callable[[], None]) -> Decimal:
    require(len(text))
    if base == 10 and not text.strip("0123456789."):
        return Decimal("0" + text)
    if len(text) == 1 and text != ".":
        return Decimal(_DIGITS.index(text))
    value, places = ZERO, len(text.partition(".")[2])
    for digit in text.replace(".", ""):
        tick()
        value = EXACT.fma(value, base, min(_DIGITS.index(digit), base - 1))
    return divide(value, EXACT.power(base, places), places)


def show(number: Decimal, base: int, tick: Callable[[], None]) -> str:
    if not number:
        return "0"
    sign, size = ("-" if number < 0 else ""), number.copy_abs()
    if base == 10:
        return sign + f"{size:f}".lstrip("0")

    def digit(value: Decimal) -> str:
        tick()
        return _DIGITS[int(value)] if base <= 16 else " " + str(int(value)).zfill(len(str(base - 1)))

    (whole, fraction), before, after, weight = EXACT.divmod(size, 1), [], [], ONE
    while whole:
        whole, remainder = EXACT.divmod(whole, base)
        before.append(digit(remainder))
    while weight.adjusted() < scale_of(number):
        (leading, fraction), weight = EXACT.divmod(EXACT.multiply(fraction, base), 1), EXACT.multiply(weight, base)
        after.append(digit(leading))
    return sign + "".join(reversed(before)) + ("." if after else "") + "".join(after).lstrip(" ")
