"""factor."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from math import gcd, isqrt
from typing import Annotated

from shoal.commands.kit import Operands, Option, Source, command, curly, decode, say, warn
from shoal.kernel import Process

_MOST_DIGITS = 600  # one modular power of such a number takes a few hundredths of a second
_SMALL_PRIMES = [n for n in range(2, 1000) if all(n % divisor for divisor in range(2, isqrt(n) + 1))]
_WITNESSES = _SMALL_PRIMES[:25]  # the first 13 are a proof up to 10^24
_STRIDE = 128
_WORD = re.compile(rb"[^ \t\n]+")


def _is_prime(process: Process, number: int) -> bool:
    """By Miller and Rabin, for a number with no small factor."""
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    for witness in _WITNESSES:
        process.tick()
        power = pow(witness, (number - 1) >> twos, number)
        if power != 1 and power != number - 1:
            if not any((power := power * power % number) == number - 1 for _ in range(twos - 1)):
                return False
    return True


def _divisor(process: Process, number: int) -> int:
    """Of a composite number, by Pollard's rho. A walk that meets every factor at once is taken again in small steps."""
    if (root := isqrt(number)) ** 2 == number:
        return root
    for attempt in count(1):
        slow = fast = 2
        found, stride = 1, _STRIDE if attempt == 1 else 1
        while found == 1:
            process.tick()
            product = 1
            for _ in range(stride):
                slow = (slow * slow + attempt) % number
                fast = (fast * fast + attempt) % number
                fast = (fast * fast + attempt) % number
                product = product * (fast - slow) % number
            found = gcd(product, number)
        if found != number:
            break
    return found


def _factors(process: Process, number: int) -> list[int]:
    found = []
    for prime in _SMALL_PRIMES:
        if prime * prime > number:
            break
        while not number % prime:
            found.append(prime)
            number //= prime
    pending = [number] if number > 1 else []
    while pending:
        number = pending.pop()
        if number < 1000**2 or _is_prime(process, number):
            found.append(number)
        else:
            divisor = _divisor(process, number)
            pending += divisor, number // divisor
    return sorted(found)


def _piped_words(process: Process) -> Iterator[str]:
    for block in Source(process, "-").blocks():
        yield from (decode(word[0][: 1 << 16]) for word in _WORD.finditer(block))


@command("factor", "Print the prime factors of numbers.", "[OPTION] [NUMBER]...", effect="reads")
def factor(
    process: Process,
    numbers: Operands,
    exponents: Annotated[bool, Option("-h", "--exponents", help="print a repeated factor as p^e")] = False,
) -> int:
    status = 0
    for word in numbers or _piped_words(process):
        digits = word.lstrip(" ").removeprefix("+")
        if not (digits.isascii() and digits.isdigit()):
            status = warn(process, f"{curly(word)} is not a valid positive integer")
        elif len(digits := digits.lstrip("0") or "0") > _MOST_DIGITS:
            status = warn(process, f"{curly(word)} is too large: a number may have {_MOST_DIGITS} digits")
        else:
            factors = [str(prime) for prime in _factors(process, int(digits))]
            if exponents:
                factors = [f"{prime}^{times}" if times > 1 else prime for prime, times in Counter(factors).items()]
            say(process, " ".join([f"{digits}:", *factors]))
    return status
