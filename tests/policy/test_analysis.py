"""Command analysis. Nothing here runs."""

import json
import time

import pytest

from shoal.policy import analyze

KINDS = {
    "neutral": ["", "echo hi", "printf '%s' \"$x\"", "cd /tmp; x=1; true", "echo hi >&2 2> /dev/null", "for i in {1..3}; do echo $((i + 1)); done", "set -euo pipefail"],
    "read-only": [
        "ls -la *.py | wc -l", "cat $f", "git -C x --no-pager log -p", "git branch -a", "rg -n 'a|b' src/", "npm ls", "sed -n '1,5p;/x/d' f", "sed -E 's|a[0-9]|w|g' f",
        "awk -F: '$3 > 5 { print $1 }' f", "find . -name '*.py' -exec grep -l x {} +", "timeout 5 env LC_ALL=C sort -u f", "ls | xargs -n1 wc", "bash -ec 'cat f'",
        "diff <(ls a) <(ls b)", "echo $(cat f)", '[ -f "$f" ] && [[ -d x ]]', 'while read -r line; do echo "$line"; done < f', "tar tzf a.tgz", "gzip -dc f", "date -d now +%s", "uniq -f 1 f",
    ],
    "sed": ["sed -i s/a/b/ f", "cat f; sed -Ei.bak -e 1d f", "find . -exec sed -i 1d {} +"],
    "mutating": [
        "rm f", "echo > f", "cat f >& g", "cat <> f", "{ ls; } >> f", "sed -i 1d f; rm g", "sed 'w out' f", "sed s/a/b/e f", "sed -f script f", "sed 's/[/]/x/w g' f", "sed -n p --in f",
        "sort -uo f f", "sort --out=f", "sort $flags f", "sort *", "uniq a b", "xxd a b", "find . -delete", "find . -exec rm {} \\;", "find $x", "ls | xargs rm", "ls | xargs sort", "env -S 'rm f'",
        "sudo ls", "sh -c 'rm f'", 'sh -c "$x"', "bash f", "$cmd", "./ls", "PATH=. ls", "LD_PRELOAD=x ls", "ls() { rm f; }; ls", "alias ls=rm", "source f", "echo $(rm f)", "cat <(rm f)",
        "cat <<E\n$(rm f)\nE", "echo ${x:-$(rm f)}", "awk 'BEGIN { system(\"x\") }'", "awk '{ print > \"f\" }'", "git commit", "git branch -D x", "git -c core.pager=x log", "git diff --output=f",
        "rg --pre x y", "npm install", "python -c 1", "curl x", "frobnicate", "cat < /dev/tcp/x/1", "cat < $f", "echo $((x))", "[[ $x -eq 1 ]]", "echo ${x@P}", "echo ${!x}", "printf -v 'a[$(x)]' 1",
        "test -v 'a[$(x)]'", "read 'a[$(x)]'", "x='a[$(rm f)]'; echo $((x))", "date 010100002020", "tar xf a", "gzip f", "echo 'open", "ls; " * 2000, "ls " + "a " * 50_000, "rm " + ("{," * 2000 + " ") * 50, "echo " + "$(" * 300, "echo " + "a" * 300_000,
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "script"),
    [(kind, script) for kind, scripts in KINDS.items() for script in scripts],
    ids=lambda text: text[:40],
)
def test_kind(kind, script):
    analysis = analyze(script)
    assert analysis.kind == kind, analysis.risk_text
    assert analysis.reasons or kind != "mutating"


@pytest.mark.parametrize(
    ("script", "codes"),
    [
        ("diff <(ls) f", {"process-substitution"}),
        ("cat <(<f)", {"process-substitution"}),
        ("su", {"runs-code", "privilege"}),
        ("su -c 'touch f'", {"privilege", "mutating-command"}),
        ("su - -c 'touch f'", {"privilege", "mutating-command", "outside-root"}),
        ("runuser -u nobody -- curl x", {"privilege", "network"}),
        ("echo > f", {"redirect"}),
        ('echo > "$f"', {"redirect", "redirect-expansion", "outside-root"}),
        ("echo > ../f", {"redirect", "outside-root"}),
        ("cd /etc && touch f", {"mutating-command", "outside-root"}),
        ("cp /etc/passwd sub/", {"mutating-command"}),
        ("cp -t /etc f", {"mutating-command", "outside-root"}),
        ("cat < /dev/tcp/host/80", {"network-path"}),
        ("ls //server/share", {"network-path"}),
        ("rm -rf ~", {"mutating-command", "outside-root", "recursive-removal"}),
    ],
)
def test_reasons(script, codes):
    assert {reason.code for reason in analyze(script).reasons} == codes


def test_each_command_is_listed_with_its_own_kind():
    analysis = analyze("cat f | sudo xargs rm; echo $x > /srv/g", root="/srv")
    assert [(each.name, each.kind) for each in analysis.commands] == [
        ("cat", "read-only"),
        ("sudo", "mutating"),
        ("xargs", "mutating"),
        ("rm", "mutating"),
        ("echo", "mutating"),
    ]
    assert json.loads(json.dumps(analysis.to_dict()))["commands"][-1]["argv"] == ["echo", "$x"]
    assert analysis.risk_text.startswith("This may change files or other state: sudo runs a command as another user; ")


@pytest.mark.parametrize(
    "script",
    [
        "env " + "-S" * 50_000,
        "env -S" + "-S" * 2000 + "ls",
        "sed" + f" -e 'q{' ' * 9000};'" * 25 + f" -e 'b{' ' * 9000}!!'",
        f"cd {'a/' * 50_000}; cd b; cd c; cd d; touch {'a ' * 5000}",
        "a;" * 120_000,
    ],
    ids=lambda text: text[:20],
)
def test_the_work_is_bounded(script):
    began = time.process_time()
    assert analyze(script).kind == "mutating"
    assert time.process_time() - began < 1
