"""The functions of `bc -l`, written in bc, so that they tick and are bounded as any program is.

Each works with extra digits, reduces its argument until a Taylor series is quick, and truncates at the end.
"""

SOURCE = """
define e(x) {
    auto kept, halvings, sum, term, n
    if (x < 0) { kept = scale; scale += 10; x = e(-x); scale = kept; return 1 / x; }
    kept = scale; scale = 0; n = x / 2; scale = kept + n + 15
    for (; x > 1; halvings++) x /= 2
    sum = term = 1
    for (n = 1; term != 0; n++) { term = term * x / n; sum += term; }
    while (halvings--) sum *= sum
    scale = kept; return sum / 1
}
define l(x) {
    auto kept, factor, sum, power, square, n
    if (x <= 0) return (1 - 10 ^ scale) / 1
    kept = scale; scale += 15
    for (factor = 2; x >= 2 || x <= .5; factor *= 2) x = sqrt(x)
    power = (x - 1) / (x + 1); square = power * power
    for (n = 1; power != 0; n += 2) { sum += power / n; power *= square; }
    sum *= factor; scale = kept; return sum / 1
}
define a(x) {
    auto kept, factor, sum, square, n
    kept = scale; scale += 15
    for (factor = 1; x > .1 || x < -.1; factor *= 2) x /= 1 + sqrt(1 + x * x)
    square = -x * x
    for (n = 1; x != 0; n += 2) { sum += x / n; x *= square; }
    sum *= factor; scale = kept; return sum / 1
}
define s(x) {
    auto kept, turn, sum, square, n
    kept = scale; scale += 15 + length(x) - scale(x)
    if (x > 7 || x < -7) { turn = 8 * a(1); n = scale; scale = 0; x %= turn; scale = n; }
    square = -x * x
    for (n = 2; x != 0; n += 2) { sum += x; x = x * square / (n * n + n); }
    scale = kept; return sum / 1
}
define c(x) {
    auto kept
    if (x == 0) return 1 / 1
    kept = scale; scale += 15; x = s(x + 2 * a(1)); scale = kept; return x / 1
}
define j(order, x) {
    auto kept, sum, term, n
    kept = scale; scale = 0; order /= 1
    if (order < 0) { order = -order; x = -x; }
    n = x / 1; if (n < 0) n = -n
    scale = kept + n + 15; term = 1
    for (n = 1; n <= order; n++) term = term * x / (2 * n)
    for (n = 1; term != 0; n++) { sum += term; term = -term * x * x / (4 * n * (n + order)); }
    scale = kept; return sum / 1
}
"""
