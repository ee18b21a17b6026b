"""bc programs."""

from command_fuzzing import run_on

SEEDS = [
    b"scale = 5; x = 2 ^ -3 * (1.50 % .7); x++; sqrt(x) + length(x) / scale(x); s(1) > l(2) || !e(1)\n",
    b"define f(n, *a[]) {\n auto i\n for (i = 0; i < n; i++) { if (i == 1) continue else a[i] += i }\n return (i)\n}\nf(3, b[])\n",
    b'obase = 17; ibase = 16; FF.8; print "a\\n", last, .; /* note */ "text"; while (0) break # more\nhalt\n',
]


def run(data):
    run_on("bc -l input", data)
