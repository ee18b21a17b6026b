"""Regular expressions, in every dialect."""

from command_fuzzing import run_on

SEEDS = [
    rb"^\(a*\)\{1,2\}[^]b-d[:digit:]]\+\1\|\<x\>$",
    rb"(al|alp)+[[.a.][=b=]]?\w{2,}(.|\s)*\bx",
    rb"(?i)(?<n>\d+?)(?=x)\K[^\W\x{e9}\p{Lu}]++\k<n>(?:\Qa.\E|(?-i:\h))(?<!b)",
    rb"(?xs) a . # note" + b"\n" + rb"(?>b|(?1))(c)(?(1)d|e)\z",
]


def run(data):
    run_on(r'grep -e "$INPUT" f; grep -Eio -e "$INPUT" f; grep -Pw -e "$INPUT" f; rg -U -r \$1 -e "$INPUT" f', data)
