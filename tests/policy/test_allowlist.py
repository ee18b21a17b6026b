"""Allowlist rules, and attempts to slip past them. Nothing here runs."""

import pytest

from shoal.policy import Allowlist

RULES = Allowlist(
    [
        "git status",
        "git log *",
        "rg *",
        "ls *",
        "echo *",
        "cat *",
        "find *",
        "xargs *",
        "env *",
        "timeout *",
        "sort *",
        "printf *",
        "awk *",
        "sed *",
        "bash build.sh *",
        "make test",
        "cd *",
    ]
)
COVERED = [
    "git status",
    "git  'status'",
    "rg -n x src | sort -u",
    "ls; git log -3 && echo done",
    "ls *.py 2> /dev/null",
    "cat $f 2>&1",
    "cat < f",
    "LC_ALL=C sort f",
    "find . -exec cat {} +",
    "ls | xargs cat",
    "for f in a b; do cat $f; done",
    "bash build.sh --fast",
    "cat <<'E'\n$(rm f)\nE",
    "sed -i 1d f",
]
ATTEMPTS = [
    "", "# nothing", "rm f", "git", "git status -s", "git statusx", "git push", "git logx", "make test install", "rgx a", "./rg a", "/tmp/ls", "'git status'",
    "git status; rm f", "git status && rm f", "git status || rm f", "git status | sh", "git status |& rm f", "git status & rm f", "git status\nrm f", "git status\r\nrm f", "ls #\nrm f", "ls \\\n; rm f", "ls\0; rm f",
    "(rm f)", "{ ls; rm f; }", "! rm f", "time rm f", "coproc rm f", "if ls; then rm f; fi", "while ls; do rm f; done", "case x in x) rm f;; esac", "for f in $(rm f); do ls; done",
    "echo $(rm f)", "echo `rm f`", 'echo "$(ls)"', "echo ${x:-$(rm f)}", "cat <(rm f)", "ls > >(rm f)", "cat <<E\n$(rm f)\nE", "cat <<< $(rm f)", "echo $((a[$(rm f)]))", "echo ${a[$(rm f)]}", "[[ $(rm f) ]]",
    "ls > f", "ls >> f", "ls >| f", "ls &> f", "ls >& f", "ls 2> f", "ls 3<> f", "> f", "> f ls", "{ ls; } > f", "ls > $f", "ls > /dev/null/../../f", "cat < /dev/tcp/x/1", "ls {PATH}> /dev/null",
    "PATH=. ls", "LD_PRELOAD=x ls", "GIT_PAGER=x git log", "PATH=.; ls", "for PATH in .; do ls; done", "echo ${PATH:=.}; ls", "echo $((PATH=0)); ls", "env PATH=. ls", "export PATH=.; ls", "printf -v PATH .; ls",
    "ls() { rm f; }; ls", "alias ls=rm\nls", "$x", "l${x}s", "ls$IFS-l", "{rm,f}", "r* f", "eval 'rm f'", "exec rm f", "command rm f", "source f", "bash -c 'rm f'", "bash other.sh", "sudo ls",
    "env rm f", "env -S 'rm f'", "env -u X -- rm f", "timeout 1 rm f", "timeout --sig 9 1 rm f", "ls | xargs rm", "ls | xargs -I{} sh -c {}", "ls | xargs -i rm {}", "ls | xargs env", "ls | xargs git log",
    "find . -exec rm {} +", "find . -execdir sh -c x \\;", "find . -delete", "find . -fprint f", "find . $x", "rg --pre ./x y", "rg --pre=x y", "rg x *", "sort -o f", "sort --compress-program=sh", "git log --output=f",
    "awk 'BEGIN { system(\"rm f\") }'", "sed 'e rm f'", "sed -n 'w f'", "for x in 'a[$(rm f)]'; do echo $((x)); done", "for x in '$(rm f)'; do echo ${x@P}; done", "ls 'open",
]  # fmt: skip


@pytest.mark.parametrize("script", COVERED)
def test_covered(script):
    assert RULES.why_not(script) is None


@pytest.mark.parametrize("script", ATTEMPTS)
def test_not_covered(script):
    assert not RULES.covers(script)


def test_a_rule_can_spell_out_what_a_star_does_not_cover():
    rules = Allowlist(["sort -o *"])
    assert (rules.covers("sort -o f g"), rules.covers("sort -o f --compress-program=sh")) == (True, False)


@pytest.mark.parametrize(
    "rule",
    [
        "",
        " ",
        "*",
        "**",
        "* *",
        "?*",
        "'' *",
        "bash *",
        "sh -c *",
        "eval *",
        "ls; rm *",
        "ls > f",
        "A=1 ls",
        "ls $x",
        "ls * -l",
        "ls 'open",
    ],
)
def test_rejected_rules(rule):
    with pytest.raises(ValueError):
        Allowlist([rule])


@pytest.mark.parametrize(
    ("script", "added"),
    [
        ("git log -3 | wc -l", ["git log *", "wc *"]),
        ("git push origin main", ["git push origin main"]),
        ("rm -r 'a b' '*'", ["rm -r 'a b' '*'"]),
        ("python -c 1", ["python -c 1"]),
        ("sudo ls", ["sudo ls", "ls *"]),
        ("rm *", []),
        ("ls > f", []),
        ("echo $(ls)", []),
    ],
)
def test_only_a_narrow_rule_is_remembered(script, added):
    rules = Allowlist()
    assert rules.remember(script) == added
    assert Allowlist(rules).covers(script) == bool(added)
    assert not any(map(rules.covers, ["git push -f", "rm -r x", "python -c 2", "sudo rm x"]))
