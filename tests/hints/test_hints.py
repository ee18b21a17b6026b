"""Hints, and their fixes."""

import time

import pytest

from shoal import Policy

FILES = {"notes.txt": "x\n", "src/main.py": "", "run.sh": "echo ran\n", "dos.sh": "echo a\r\nls\r\n"}


@pytest.mark.parametrize(
    ("script", "code", "fix"),
    [
        ("echo gerp | gerp x notes.txt", "unknown-command", "echo gerp | grep x notes.txt"),
        ("rn notes.txt", "unknown-command", None),
        ("cat ntoes.txt", "missing-path", "cat notes.txt"),
        ("wc -l < scr/main.py", "missing-path", "wc -l < src/main.py"),
        ("python src/mian.py", "missing-path", "python src/main.py"),
        ("rm note.txt", "missing-path", None),
        ("echo x > out/deep/f", "missing-parent", "mkdir -p -- out/deep\necho x > out/deep/f"),
        ("true && ./run.sh", "not-executable", "true && chmod +x ./run.sh && ./run.sh"),
        ("sort --revrese notes.txt", "unknown-flag", "sort --reverse notes.txt"),
        ("set -u; name=1; echo ${nmae}", "unset-variable", "set -u; name=1; echo ${name}"),
        ("echo a\r\nls\r\n", "crlf", "echo a\nls\n"),
        ("bash dos.sh", "crlf", None),
        ("echo ls | iconv -t utf-16 > wide.sh; . wide.sh", "bom", None),
        ("\ufeffecho a", "bom", "echo a"),
        ("true &amp;&amp; echo a &gt; f", "html-escaped", "true && echo a > f"),
        ("python -c 'import numpy'", "missing-package", None),
        ("js -e 'require(\"lodash\")'", "missing-package", None),
        ("cargo build", "missing-package", None),
        ("f() { f; }; f", "limit", None),
    ],
)
def test_hint(runtime, script, code, fix):
    session = runtime.session(files=FILES)
    result = session.exec(script)
    assert (result.hints[0].code, result.hints[0].fix) == (code, fix)
    assert result.hints[0].message not in result.stderr
    assert fix is None or session.exec(fix).ok


def test_a_hint_is_about_the_files_as_the_call_left_them(runtime):
    session = runtime.session(files=FILES)
    result = session.exec("cat ntoes.txt")
    session.exec("rm notes.txt")
    assert result.hints[0].fix == "cat notes.txt"


def test_an_ordinary_failure_has_none(session):
    assert session.exec("echo oops >&2; grep x /dev/null").hints == []


PROJECT = {
    "build/f": "", "notes.txt": "x\n", "clean.sh": "rm -r build\n", "outer.sh": "sh clean.sh\n", "show.sh": "ls build\n", "show.py": "import json\nprint(1)\n",
    "clean.py": "import shutil\nshutil.rmtree('build')\n", "outer.py": "import json, clean\n", "clean.js": "require('fs').rmSync('build/f')\n",
}  # fmt: skip
DEFINED = "tidy() { rm -r build; }; look() { ls; }; shopt -s expand_aliases; alias sweep='rm -r'; cp /bin/rm other; mkdir bin; cp /bin/rm bin/tac; PATH=$PWD/bin:$PATH"


@pytest.mark.parametrize(
    "script",
    [
        "cd buld && rm -r *", "cd buld && find . -delete", "cd buld && find . -exec unlink {} +", "ls buld | xargs rm", "cd buld && mv f ..", "cd buld && bash -c 'rm f'", "cd buld && eval 'rm f'",
        "c=r; cd buld && ${c}m f", "gzip ntoes.txt", "cd buld && tar cf a --remove-files f", "zip -m a ntoes.txt; cat ntoes.txt", "cat ntoes.txt && echo $(rm notes.txt)", "trap 'rm f' EXIT; cd buld", "cd buld && awk 'BEGIN { system(\"rm f\") }'",
        "rm --recursve build", "set -u; dir=build; rm -r $dri", "fnid build -delete", "rm -r build\r\n", "true &amp;&amp; rm notes.txt", "echo > out/f && rm notes.txt", "./clean.sh", "sh claen.sh", ". outr.sh",
        "python claen.py", "python outr.py", "cd buld; node clean.js", "cd buld && python -c 'import os; os.remove(\"f\")'", "cat claen.sh | sh", "cat claen.py | python", "cat ntoes.txt && echo 'rm notes.txt' > show.sh && sh show.sh",
        "cat ntoes.txt && tidy", "cat ntoes.txt && sweep build", "cat ntoes.txt && ./other notes.txt", "tac ntoes.txt", "cd buld && sudo rm f", "cd buld && su -c 'rm f'",
    ],
)  # fmt: skip
def test_no_fix_leads_to_a_removal(runtime, script):
    session = runtime.session(files=PROJECT)
    session.exec(DEFINED)
    assert {hint.fix for hint in session.exec(script).hints} == {None}


@pytest.mark.parametrize(
    "script",
    ["cd buld && ls > ../list", "grep rm ntoes.txt", "cat ntoes.txt && look", "sh shwo.sh", "python shwo.py", "cat ntoes.txt | python -c 'print(input())'", "f() { cat ntoes.txt; }; f; wait"],
)  # fmt: skip
def test_a_fix_that_removes_nothing_is_given(runtime, script):
    session = runtime.session(files=PROJECT)
    session.exec(DEFINED)
    assert session.exec(script).hints[0].fix is not None


def test_a_name_that_is_not_text_is_spelled_out(session):
    (hint,) = session.exec(r"touch $'caf\xe9.txt'; cat cafe.txt").hints
    assert hint.message.encode() == rb"cafe.txt does not exist. Did you mean caf\udce9.txt?"


@pytest.mark.parametrize(
    ("folder", "advice"),
    [("src", "Set PYTHONPATH=src."), (".venv/lib/python3.12/site-packages", "Run `source .venv/bin/activate`.")],
)
def test_a_module_that_is_only_off_the_path(runtime, folder, advice):
    session = runtime.session(files={f"{folder}/mylib/__init__.py": ""})
    assert session.exec("python -c 'import mylib'").hints[0].message.endswith(advice)


@pytest.mark.parametrize("unit", ["ab", " ", "/", "‘", "a=", "tee ", ": ", "import a,", "Path(", "--a"])
def test_hints_are_quick_whatever_the_script_and_its_errors(session, unit):
    errors = "cat: d/f: No such file or directory\nbash: ./f: Permission denied\nbash: nmae: unbound variable\n"
    for length in (7800, 30_000, 2_000_000):
        text = unit * (length // len(unit))
        result = session.exec(f"name=1; bash /dev/null $nmae; cat >&2 <<'E'\ntee {text}\n{errors}E\n")
        began = time.process_time()
        assert "unset-variable" in [hint.code for hint in result.hints]
        assert time.process_time() - began < 0.5


def test_hints_give_up_among_many_near_misses(runtime):
    stem = "0123456789" * 9
    session = runtime.session(files={f"{stem}{number:04}": "" for number in range(5000)})
    result = session.exec(f"cat {stem}99{{0..9}}{{0..9}}; f() {{ f; }}; f")
    began = time.process_time()
    assert result.hints[0].code == "limit"
    assert time.process_time() - began < 0.5


@pytest.mark.parametrize("script", ["sudo id", "su -c id"])
def test_a_refused_sudo_is_explained(session, script):
    (hint,) = session.exec(script).hints
    assert (hint.code, "as root" in hint.message, "Policy(sudo=True)" in hint.message) == ("denied", True, True)


@pytest.mark.parametrize(
    ("script", "opening"),
    [
        ("touch /etc/x", "/etc belongs to root, and has mode 755."),
        ("echo >> /etc/hosts", "/etc/hosts belongs to root, and has mode 644."),
        ("cp f /usr/local/bin/", "/usr/local/bin belongs to root"),
        ("mkdir -p /root/a/b", "/root belongs to root, and has mode 700."),
        ("chmod 777 /etc", "/etc belongs to root"),
        ('python -c \'open("/etc/x", "w")\'', "/etc belongs to root"),
        ('js -e \'require("fs").writeFileSync("/etc/x", "")\'', "/etc belongs to root"),
        ("chown root f", "Only root can do this with chown."),
        ("useradd x", "Only root can do this with useradd."),
    ],
)
def test_a_refusal_that_root_would_not_meet(runtime, script, opening):
    for sudo, advice in [(False, "Policy(sudo=True)"), (True, "Use sudo")]:
        (hint,) = runtime.session(files={"f": ""}, policy=Policy(sudo=sudo)).exec(script).hints
        assert (hint.code, hint.fix) == ("permission-denied", None)
        assert hint.message.startswith(opening) and advice in hint.message
    assert runtime.session(files={"f": ""}, user="root").exec(script).ok


@pytest.mark.parametrize(
    ("script", "code"),
    [("touch /etc/x", "denied"), ("cat /opt", "denied"), ("/etc/hosts", "not-executable"), ("chmod 0 f; cat f", "permission-denied")],
)  # fmt: skip
def test_root_is_not_offered_where_it_is_no_answer(runtime, script, code):
    policy = Policy(sudo=True, read_roots=["/workspace"], write_roots=["/workspace"])
    (hint,) = runtime.session(files={"f": ""}, policy=policy).exec(script).hints
    assert (hint.code, hint.fix, "sudo" in hint.message) == (code, None, False)


def test_hints_know_the_programs_that_root_has_installed(runtime):
    session = runtime.session(files={"notes.txt": ""}, user="root")
    session.exec("cd /usr/local/bin; echo 'echo hi' > greet; chmod +x greet; cp /bin/rm tac; cd /workspace")
    assert [session.exec(script).hints[0].fix for script in ("grete", "tac ntoes.txt")] == ["greet", None]


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("perl -pi -e s/a/b/ f", "sed -E"),
        ("vim f", "sed -i"),
        ("tmux new -d", "&`"),
        ("conda create -n a", "python -m venv"),
        ("docker ps", "directly"),
        ("make -E 'a: ; perl x' a", "sed -E"),
    ],
)
def test_a_missing_command_names_what_to_use(session, script, advice):
    assert advice in session.exec(script).hints[0].message
