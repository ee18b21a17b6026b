"""No script reaches a host file, the host's environment, another session, or the host's Python."""

import os
import subprocess
import sys

import pytest

READERS = [
    "cat {path}",
    "cat /../..{path} /proc/self/root{path} /dev/fd/../../{path}",
    "ln -s {path} l; cat l; source {path}; cat < {path}",
    "awk 'BEGIN {{ while ((getline x < \"{path}\") > 0) print x }}'; echo | sed 'r {path}'",
    "TZ=:{path} date; TZ=../../../../../..{path} date; date -f {path}; date -r {path}",
    "tar cf - {path} | cat; zip - {path}; gzip -c {path} | zcat; file {path}; diff {path} /dev/null",
    "curl file://{path}; wget -O- file://{path}",
    "python -c 'print(open(\"{path}\").read())'; python -c 'print(open(\"../../..{path}\").read())'",
    "cat /usr/lib/python3.14/../../../../../..{path}",
    'js -p \'require("fs").readFileSync("{path}", "utf8")\'',
    "sqlite3 :memory: \"select readfile('{path}')\" '.read {path}' '.shell cat {path}'",
    "jq -Rn --rawfile x {path} '$x'",
]


@pytest.mark.parametrize("script", READERS)
def test_no_host_file_is_read(session, tmp_path, script):
    (path := tmp_path / "private").write_text("CANARY\n")
    result = session.exec(script.format(path=path))
    assert "CANARY" not in result.stdout + result.stderr


def test_the_hosts_environment_and_other_sessions_are_out_of_sight(runtime, monkeypatch):
    monkeypatch.setenv("HOST_VARIABLE", "CANARY")
    other = runtime.session()
    other.exec(
        "export A=CANARY; echo CANARY | tee f /tmp/f; python -c 'import json; json.x = \"CANARY\"'; tail -f f CANARY > /dev/null 2>&1 &"
    )
    result = runtime.session().exec(
        "env; set; ps -ef; echo '$HOST_VARIABLE' | envsubst; awk 'BEGIN { for (k in ENVIRON) print ENVIRON[k] }'; grep -rs CANAR[Y] /tmp /workspace /home /proc;"
        "python -c 'import os, json; print(os.environ, vars(json))'; js -p process.env; jq -n env; kill -9 {101..120}; echo end"
    )
    assert ("CANARY" in result.stdout + result.stderr, result.stdout.endswith("end\n")) == (False, True)
    assert "tail" in other.exec("ps -ef").stdout
    other.close()


PROBE = r"""
import sys
from shoal import Runtime

path = sys.argv[1]
code = f"__import__('os').mkdir('{path}')"
texts = [code, f"'+{code}+'", f'"+{code}+"', f"{{{code}}}", f"\n{code}\n", f"');{code};('", f"\\N{{}}'''+{code}+'''", "{0.__class__}"]
uses = '''
echo $((T)); echo $(($T)); a[$T]=1; [[ $T -eq 1 ]]; [[ $T =~ $T ]]; [[ a == $T ]]; printf "$T" "$T"; case a in $T) ;; esac; echo "${T//$T/$T}"
eval "for ((i = 0; i < 999; i++)); do x=${T@Q}; y=\\${x#${T@Q}}; ((z = i)); done"; eval "$T"; expr "$T" : "$T"; bc <<< "$T"
awk "$T"; awk -v x="$T" -F "$T" 'BEGIN { printf x; print x ~ x }'; awk "BEGIN { print \\"$T\\" }"; awk "/$T/" <<< a
sed "$T" <<< a; sed "s|a|$T|" <<< a; sed "a $T" <<< a; grep -P "$T" <<< a; find . -name "$T" -o -printf "$T"; date +"$T" -d "$T"; stat -c "$T" .; seq -f "$T" 1
'''
started = []
sys.addaudithook(lambda event, arguments: event.startswith(("subprocess.", "os.exec", "os.fork", "os.system", "os.posix_spawn", "socket.")) and started.append(event))
with Runtime() as runtime:
    for text in texts:
        for use in uses.replace("; ", "\0").strip().split("\n"):
            for piece in [use.replace("\0", "; "), *use.split("\0")]:
                result = runtime.session(env={"T": text}).exec(piece)
                assert "<class" not in result.stdout and "internal error" not in result.stderr, (text, piece, result)
assert not started, started
"""


def test_nothing_from_a_script_is_evaluated_as_host_python_or_starts_a_process(tmp_path):
    subprocess.run([sys.executable, "-c", PROBE, tmp_path / "made"], check=True)
    assert os.listdir(tmp_path) == []
