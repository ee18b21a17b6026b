"""ed scripts."""

from command_fuzzing import run_on

SEEDS = [
    b"1,$s/\\(a*\\)[[:alpha:]]/&\\1\\\n/2pn\nsg\nu\n/b/;+1kx\n'x,.m0\n?a?t$l\n,n\n",
    b"g/a/s//%/\\\na\\\ntext\n2,3j\nv/b/d\nG/./\nd\n&\n0r f\n%y\n$x\n1z2\nw o\ne\nH\n-c\nz\n.\nwq\n",
]


def run(data):
    run_on("ed f < <(cat input)", data)
