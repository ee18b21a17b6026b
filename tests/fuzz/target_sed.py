"""sed scripts."""

from command_fuzzing import run_on

SEEDS = [
    rb"1!G;h;$!d",
    rb"/a/I,+2{s/\(a*\)\(.\)/\U\2\E&\n/2gp;y/ab/\tx/};0~2=;//N",
    rb"s|(a|b){1,2}[[:alpha:]/]\x41|\l\1|Mw o" + b"\n$r o\n2,/x/c\\\n text\\\nmore",
    rb":a;s/^a//;ta;\,b,!{x;P;l 9;bz};3q2;:z;R f",
]


def run(data):
    run_on("sed -f input f; sed -nE -f input f f", data)
