"""Each fast path gives what the general one does."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shell.test_differential import Generator
from shoal import Limits, Policy, Runtime
from shoal.shell import fast_paths
from shoal.shell.arithmetic import expression
from shoal.shell.compiler import shortcuts
from shoal.text.extglobs import ExtendedGlob
from shoal.text.globs import SegmentedGlob, compile_glob

QUICK = settings(max_examples=200, deadline=None, derandomize=True, database=None)
OPERANDS = st.sampled_from(
    "0 1 3 64 9223372036854775807 n m $n text unset a[1] a[n] a[$m] h[k] h[$key] ${#key} $1 $2 $# ${#a[@]} ${#n} ${#unset[@]} ${#a}".split()
)
OPERATORS = st.sampled_from("+ - * ** / % << >> & | ^ < <= > >= == != && ||".split())
PURE = st.recursive(
    OPERANDS,
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, OPERATORS, inner),
        st.builds("{}({})".format, st.sampled_from("-~!"), inner),
        st.builds("({} ? {} : {})".format, inner, inner, inner),
    ),
    max_leaves=5,
)
TARGETS = st.sampled_from(["n", "m", "unset", "a[1]", "a[m]", "h[k]", "h[$key]"])
EXPRESSIONS = st.one_of(
    PURE,
    st.builds("{} {} {}".format, TARGETS, st.sampled_from(["=", "+=", "*=", "%=", "<<="]), PURE),
    st.builds("{}{}".format, TARGETS, st.sampled_from(["++", "--"])),
)


@pytest.fixture(
    scope="module",
    params=[{}, {"trace": "redacted"}, {"policy": Policy(deny_commands=["shift", "test"])}],
    ids=["plain", "traced", "denying"],
)
def both_ways(request):
    """A function from a script to all that it shows with the fast paths on, and with them off."""
    runtimes = {enabled: Runtime(packs=(), **request.param) for enabled in (True, False)}

    def outcome(script, enabled):
        with pytest.MonkeyPatch.context() as patch, runtimes[enabled].session() as session:
            patch.setattr(fast_paths, "enabled", enabled)
            result = session.exec(script)
        events = [(event.kind, event.argv, event.exit_code, event.path) for event in result.events]
        return result.stdout, result.stderr, result.exit_code, result.usage.commands, events

    yield lambda script: (outcome(script, True), outcome(script, False))
    for runtime in runtimes.values():
        runtime.close()


@QUICK
@given(EXPRESSIONS)
def test_generated_arithmetic(runtime, text):
    def outcome(hot):
        setup = "n=1 m=-2 text=1+1 key='x y' a=(4 5 6); declare -A h=([k]=7); set -- 8"
        script = f"{setup}; for i in 1 2 3 4; do echo $(( {text} )); done\ndeclare -p n m a h # {hot}"
        with pytest.MonkeyPatch.context() as patch, runtime.session() as session:
            patch.setattr(expression, "HOT", hot)
            result = session.exec(script)
        return result.stdout, result.stderr

    assert outcome(2) == outcome(10**9)


@pytest.mark.parametrize(
    "script",
    [
        "x=1; x=2; x=$x$x; x=$((x + 1)); declare -i n; n=1; n=$((n * 2)); n=n+1; echo $x $n $_",
        "x=; for i in 1 2; do x=$(printf %300s); x=${x:1}; x=a; done; declare -p x",
        "a=(1 2); a[1]=x; a[1]=y; a[-1]=z; a[5]=w; a[-9]=no\ndeclare -A h=(); h[k]=1; h[k]=2; h[$u]=no\ndeclare -p a h",
        "f() { local a=$1 b c=~; echo $_; declare -p a b c; local a=again; echo $a; }; f 1; export b=e; f 2; f $(printf %300d)",
        'i=$((1)) n=2 s=x; [ $i -lt $n ]; echo $?; [ "$i" -ge 2 ]; echo $?; [ $i -eq $s ]; IFS=1; [ $i -eq 1 ]',
        r"""printf ' a  b c \nd\\ e\tf\ng\0h\n\nlast' >f; while read x y; do echo "$x/$y"; done <f; echo $x""",
        r"""printf 'a:b:\n a\\:b::\n' >f; while IFS=: read -r x y; do echo $x/$y; done <f; while IFS= read x; do echo "$x"; done <f""",
        "s=; s+=a; s+=$s; s+=$(printf %300s); s+=b; n=$((1)); n+=2; declare -i i=1; i+=2; u+=x; declare -p s n i u",
        "declare -A h=([k]=a); h[k]+=b; h[j]+=c; h[k]=; h[k]+=é; h[$u]+=no\ndeclare -Ai g=([k]=1); g[k]+=2; declare -p h g",
        "f() { false; return; }; g() { return 0; }; h() { (return 1); echo $?; }; f; echo $? $_; g; echo $?; h; return 1",
        "f() { local a=$1; local b; echo $_; local a; local r=2; declare -p a b; }; f 1; readonly r; f $(printf %300d)",
        "trap 'echo ERR $?' ERR; set -T; trap 'echo R $?' RETURN; f() { : && return 1; }; g() { return 0; echo no; }; f; g",
        "a=(1); a+=(x); x='p q'; a+=($x); a+=(\"$x\"); a+=($u); a+=({1,2}); (a+=(y)); declare -ai n=(); n+=(1+1); echo ${a[@]} $n",
        "a=(1 2 3); unset 'a[-1]'; unset 'a[-3]'; echo $? ${#a[@]} ${a[-1]} ${a[-3]}; (unset 'a[0]'); readonly a; unset 'a[0]'; echo $a",
        '[ -n "$u" ]; echo $? $_; [ -z "" ]; echo $?; x=!; [ "$x" = ! ]; echo $?; [ "$x" != "(" ]; echo $?; [ -n $u ]; echo $?',
        "printf 'a  b\\tc d\\n e \\n' >f; x= y=; while IFS=' ' read -r x y; do echo \"$x/$y\"; done <f",
        "a=({1..30}); i=3 e= s='1+1'; for x in i '$i' '${#a[@]}-1' 12-2 10+1 -1 -99 010 1-08 '$e' '$s' '*'; do unset -v \"a[$x]\"; echo $? ${!a[@]}; done",
        "a=(1 2 3); b=(1); (unset 'a[i++]'; echo $i); shopt -s assoc_expand_once; i=1; unset 'a[$i]'; echo ${a[@]}",
        "for t in 10+20 11+20 11+20 12/0 '10 20' 16#10+10 0x10*10 10++ 'x=15' 'x=16,x*=010' 10+09; do let \"y=$t\"; echo $? $y; done",
        r"""a=; b=; p=(); for s in 'a b  c' ' a' 'a ' '' $'a\tb\nc' 'é:\ :'; do read -r a b <<<"$s"; IFS=: read -ra p <<<$s; declare -p a b p; done""",
        r"""printf 'a b\n\na  b \n' >f; p=(); while read -r -a p; do declare -p p; done <f; a= b=; while IFS=' ' read -r a b; do echo "$a/$b"; done <f""",
        r"""for v in 0 7 07 -1 é '' %s; do printf '%s|%3s|%-3d|%03d%%\n' "$v" "$v" "$v" "$v"; printf -v x '%s\0b' "$v"; printf -v y '<%2s>' "$v"; echo $x $y; done""",
        'set -- 2 x; a=(1); s=é; for t in 1 2; do [ $# -gt 1 ]; echo $?; [ ${#a[@]} -eq "$1" ]; echo $?; [ ${#s} = 1 ]; [ $2 -lt ${#s} ]; [ $3 -lt ${#u[@]} ]; done',
        'test -n "$u"; echo $? $_; x=a; test "$x" = a; echo $? $_; test() { echo own; }; test -z ""',
        """s='a*b.c'; for p in 'a*' '*' . '' é; do echo "${s#"$p"}" "${s%"$p"}" ${s#$p} "${s%%[.*]*}" "${s#?[!a]}"; [[ $s == *"$p"* ]]; echo $?; done""",
        """for r in '(a)(x)?' . 'é' '[' z; do [[ aé. =~ $r ]]; echo $? ${#BASH_REMATCH[@]}; [[ a. =~ ^a"$r" ]]; declare -p BASH_REMATCH; done""",
        r"""printf 'a b c\nd\n' >f; while read -r _ x _; do echo "$x $_"; done <f; while read; do echo "$REPLY"; done <f""",
        r"""printf 'a b\nc\0 d\\ e\0f' >f; x= y=; while read -d '' x y; do echo "$x/$y"; done <f; while read -rd c x; do echo "$x"; done <f""",
        r"""printf 'a,b,c\na,,\n,b,c,\na,b,,c\n' >f; x= y=; while IFS=, read -ru3 x y; do echo "$x/$y"; done 3<f; read -u 4 x""",
        "for i in 1 2; do for j in 1 2; do false; continue; echo no; done; echo $? $j; [ $i = 1 ] && continue; echo $i; done",
        "for i in 1 2 3; do case $i in 1) continue ;& 2) { continue; }; echo no ;; esac; if :; then continue; fi; echo no; done; echo $?",
        "f() { for i in 1; do continue; done; }; for i in 1 2; do f; (continue; echo in); echo $i; continue() { :; }; continue; echo on; done",
        "x=$(exit 3); echo $?; x=a$(echo b)`false`; echo $? $x; trap 'echo ERR' ERR; x=$(false); declare -i n; n=$(echo 1+1); echo $n",
        "export e=1; e=2; e=$((e + 1)); e+=x; env | grep ^e=; declare -n r=t; r=$((4)); r+=5; set -a; new=1; declare -p t new",
        "a=(1 2 3); (unset 'a[1]'; echo ${a[@]}); unset 'a[5]'; echo $_; unset 'a[-9]'; echo $?; s=x; unset 's[0]'; echo ${a[2-1]}$s",
        "f() { local -i a=$1 b c=-3; local -r d=$1; declare e=$1; declare -p a b c d e; d=x; }; f 7\nf 1+1\nf 010\nf ''",
        "f() { local -n r=$1 s; r+=(x); echo $? $_; declare -p r s; }; a=(); f a; f a; f r; f 1; f 'a[0]'; f ''; declare -p a",
        "f() { local a=() b; echo $_; local -A h=() g; local -a c d=(); local a=(); h[k]=1; a+=(2); declare -p a b c d g h; }; a=(1); f; export h=x; f",
        "declare -i a=1; declare -n b=a; readonly c=1; f() { local a=x b=y c=z d=w; echo $? $a $b $c $d; }; f; a=2 f; echo $a",
        "f() { local -r x=$1; (($1)) && f 0; echo $x; return 12; }; f 1; echo $?; g() { declare -i n=1; }; g; declare -i n=2; echo $n",
        "for s in ' a  b ' '' ' ' $'a\\tb' 'a\u00a0b é' 'a *'; do set -- $s; echo $# $1; done",
        r"""for w in a '' -n -e é 'x\ty'; do echo $w $w >>f; echo "$w" 1>>f; printf '%s|%d\n' "$w" 1 >>f; printf "$w" >>f; echo $? $_; done; cat f""",
        ": >f; : >r; chmod 444 r; mkdir d; ln -s f l; for p in l r d f/ no/f /dev/null /dev/stdout /proc/self/status /usr/bin/ls 'a b' ''; do echo x >>$p; echo $?; done; cat f r",
        ": >f0; : >f1; i=0; echo $((i++)) >>f$((i++)); echo $i >>f$((i++)); echo $i; readonly i; echo a >>f$((i++))\nhead f?",
        ": >f; trap 'echo ERR' ERR; echo a >>.; shopt -s xpg_echo; echo 'a\\tb' >>f; printf -v v x >>f; printf >>f; echo() { builtin echo own; }; echo b >>f; cat f",
        ": >f; ln f g; exec 3<f; touch -d 2001-01-01 f; printf '' >>f; date -r g +%Y; echo a >>g; echo b 2>>g; cat <&3; find f -mmin -1",
        "tr() { echo function; }; echo a | tr a b; echo a | cut -c1 | cat; PATH=/nowhere; echo | cat; echo ${PIPESTATUS[@]}",
    ],
)
def test_commands(both_ways, script):
    fast, general = both_ways(script)
    assert fast[0] and fast == general


@pytest.mark.parametrize("assignment", ["x=$((r = 2))", "x=a$((r = 2))", "x+=$((r = 2))", "h[$u]=1", "a+=($((r = 2)))"])
def test_a_refusal_in_an_assignment_ends_the_shell_under_errexit(both_ways, assignment):
    fast, general = both_ways(f"readonly r=1; x= a=(); declare -A h=(); set -e; {assignment}\necho on")
    assert fast == general and (fast[0], fast[2]) == ("", 1)


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_generated_scripts(both_ways, first):
    for seed in range(first, first + 50):
        fast, general = both_ways(Generator(seed).script())
        assert fast == general, seed


def test_the_switch_leaves_no_shortcut(monkeypatch):
    taken = []
    monkeypatch.setattr(shortcuts, "shortcut", lambda node, general: taken.append(fast_paths.enabled))
    for enabled in (True, False):
        monkeypatch.setattr(fast_paths, "enabled", enabled)
        assert Runtime(packs=()).session().exec("echo a").stdout == "a\n"
    assert taken == [True]


def test_a_denied_builtin_has_no_shortcut(runtime):
    script = """f() { local a=1; local b c; return; }; x=; echo line >f; i=$((1))
        for _ in 1 2; do f; [ -n a ]; [ $i -lt 2 ]; read -r x <f; { read -r x; cat; } <f; done"""
    result = runtime.session(policy=Policy(deny_commands=["local", "test", "read", "return"])).exec(script)
    refused = [line.split(": ")[1] for line in result.stderr.splitlines()]
    assert (result.stdout, refused) == ("line\n" * 2, ["local", "local", "return", "[", "[", "read", "read"] * 2)


def test_an_append_is_held_to_the_limits_and_the_policy(runtime):
    script = "for i in 1 2 3; do echo abc >>f; echo $?; done; cat f"
    result = runtime.session(files={"f": ""}, limits=Limits(file_bytes=9)).exec(script)
    assert result.stdout == "0\n0\n1\nabc\nabc\n" and "No space left" in result.stderr
    fenced = runtime.session(files={"f": ""}, policy=Policy(write_roots=["/tmp"]))
    assert fenced.exec(script).stdout == "1\n1\n1\n"
    denying = runtime.session(files={"f": ""}, policy=Policy(deny_commands=["echo"]))
    assert denying.exec(script).stdout == ""


def test_a_denied_continue_or_unset_has_no_shortcut(runtime):
    script = "a=(1 2); for i in 1 2; do unset 'a[-1]'; continue; echo ${#a[@]}; done"
    assert runtime.session(policy=Policy(deny_commands=["continue", "unset"])).exec(script).stdout == "2\n2\n"


def test_a_full_trace_still_leaves_the_deny_list_in_force(monkeypatch):
    monkeypatch.setattr("shoal.kernel.trace.KEPT_EVENTS", 10)
    session = Runtime(packs=(), trace="redacted", policy=Policy(deny_commands=["pwd", "ls"])).session()
    result = session.exec("for i in {1..20}; do :; done; pwd; echo $?; ls; echo $?")
    assert (result.stdout, len(result.events), result.denied) == ("126\n126\n", 10, True)


def test_shifting_many_arguments_leaves_those_of_others(shell):
    script = """set -- {1..100}; shift; shift; (shift; shift); { sleep 0.05; echo $1; } & shift; wait
        f() { shift; shift; }; f "$@"; n=0; for x; do shift; n=$((n + x)); done; echo $n $#"""
    assert shell(script) == "3\n5044 0\n"


def test_parameter_operators(shell):
    patterns = ["", "a", "aa", "*a", "a*", "*aa", "aa*", "*", "b"]
    operators = [a + b for a, b in itertools.product(["#", "##", "%", "%%", "/", "//"], patterns)]
    operators += ["/a/xy", "//a/", "^^", ",,", "^", ",", ":1", ":1:2", ":9:1", ":-d"]

    def outputs(name):  # An indirect expansion takes the general path.
        words = " ".join(f'"${{{name}{operator}}}"' for operator in operators)
        return shell(f"r=x; for x in '' a aaa baaab Abab; do printf '[%s]' {words}; echo; done")

    assert outputs("x") == outputs("!r") != ""


def test_words(shell):
    def outputs(suffix):  # A list, though it is empty, makes a word take the general path.
        shapes = ["$x", '"$x"', '"${a[@]}"', '"${a[*]}"', "a", '"a$x$x"', "$((1))", "$x$x", "''$x", "f$x", "d/$((1))$x"]
        words = " ".join(word + suffix for word in shapes)
        loops = "for IFS in ' ' : '' 1; do for x in '' a ' a:b ' '*'; do"
        return shell(f"e=; a=(1 ''); : >f; {loops} printf '[%s]' {words}; echo; done; done")

    assert outputs("") == outputs("$@") != ""


@QUICK
@given(
    st.lists(st.sampled_from(["a", "b", "ab", "*", "?", "[!a]"]), min_size=1, max_size=5),
    st.text("abA", max_size=7),
    st.booleans(),
)
def test_globs(pieces, text, ignore_case):
    fast = compile_glob("".join(pieces), ignore_case=ignore_case)
    assert isinstance(fast, SegmentedGlob)

    def answers(glob):
        ends = [find(text, longest) for find in (glob.prefix, glob.suffix) for longest in (True, False)]
        return glob.matches(text), ends, list(glob.spans(text))

    assert answers(fast) == answers(ExtendedGlob(fast.tokens, ignore_case))


def test_arrays_of_several_batches(shell, monkeypatch):
    script = 'a=({a..k}); a[20]=z; a[15]=y; echo "${!a[@]}" "${a[@]}" "${a[@]:12:1}" "${a[-1]}"'
    whole = shell(script)
    monkeypatch.setattr("shoal.shell.variables.arrays.BATCH", 4)
    assert shell(script) == whole == "0 1 2 3 4 5 6 7 8 9 10 15 20 a b c d e f g h i j k y z y z\n"
