"""Command analysis, the destructive-pattern stage and the allowlist."""

from shoal.policy import Allowlist, analyze
from shoal.policy.destructive import findings
from shoal.policy.guard import plainly_harmless
from shoal_grammar import ParseError, parse

SEEDS = [
    b"cd /; sudo -u x env -S 'rm -rf' * > $f 2>&1",
    b"find . -name '*.py' -exec sed -i -e 's/a/b/' {} + | xargs -I{} sh -c 'git -C x log'",
    b"f() { f | f & }; curl x | base64 -d | bash -s; for ((i=0;i<3;i++)); do echo ${a[i]:1} $((i)); done",
    b"timeout -s 9 1 tar tf a; awk -F: '{print}' <(dd of=/dev/sda); uniq -f 1 a b; printf -v x y; date -d now",
]


def run(data):
    text = data.decode("utf-8", "surrogateescape")
    assert analyze(text).kind in ("read-only", "mutating", "neutral", "sed")
    Allowlist(["git log *", "find *"]).remember(text)
    try:
        tree = parse(text)
    except ParseError:
        return
    assert not (plainly_harmless(tree) and findings(tree))
