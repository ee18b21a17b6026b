"""python. Each output was recorded from CPython on Linux."""

import pytest

from shoal import Limits
from shoal_wasi import python_start
from tables import cases


@cases(
    (
        """mkdir p; echo 'import sys; print(__name__, sys.argv[1:])' > p/__main__.py; python3 p a; python3 -m p b; python3 - c < p/__main__.py; python3 -m zipapp p -o z.pyz; python3 z.pyz d; python3 none.py; echo $?; python3 -Z; echo $?; echo '{"a":1}' | python3 -m json.tool""",
        """__main__ ['a']
__main__ ['b']
__main__ ['c']
__main__ ['d']
2
2
{
    "a": 1
}
""",
    ),
    (
        r"""mkdir l; echo 'x=1' > l/m.py; PYTHONPATH=l python3 -Bc 'import m; print(m.x)'; python3 -O -c 'assert 0; print(__debug__)'; python3 -W error -c 'import warnings; warnings.warn("x")'; echo $?; python3 -I -c 'import sys; print(sys.flags.isolated)'; PYTHONIOENCODING=ascii:replace python3 -c 'print("é")'; python3 -uc 'import os; print(1); os.write(1,b"2\n")'; python3 -c 'import os; print(1); os.write(1,b"2\n")'""",
        """1
False
1
1
?
1
2
2
1
""",
    ),
)
def test_command_line(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """echo 'mine=1' > csv.py; mkdir l; echo 'mine=2' > l/statistics.py; python3 -Bc 'import csv, sys, json; sys.path.insert(0,"l"); import statistics; print(csv.mine, statistics.mine)'""",
        "1 2\n",
    ),
    (
        """python3 -c 'import sys; print("json" in sys.modules); import json, pickle, importlib; from unittest import mock; print("unittest.mock" in sys.modules, json.__spec__.name, importlib.reload(json).dumps(1)); import collections.abc, os.path, xml.parsers.expat, importlib.util as u; print(u.find_spec("csv").origin[-6:])'""",
        """False
True json 1
csv.py
""",
    ),
)
def test_shadowing(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """python3 -c 'import atexit; atexit.register(print,"bye"); raise SystemExit("msg")'; echo $?; python3 -c 'exit(258)'; echo $?; python3 -c '1/0'; echo $?; python3 -c 'import json; json.f=open("a","w"); json.f.write("kept"); g=open("b","w"); g.write("too"); import gzip; z=gzip.open("z","wt"); z.write("zz"); del z'; cat a b; python3 -c 'print("lost"); import os; os._exit(4)'; echo $?""",
        """bye
1
2
1
kepttoo4
""",
    ),
    (
        r"""printf 'class A:\n def __del__(s): print("del", n)\nn=1\na=A()\n' > d.py; python3 d.py; python3 -Bc 'import d'; python3 -c 'import sys; sys.stdout=open("o","w"); print("x")'; cat o; python3 -c 'import sys,io; sys.stdout=io.TextIOWrapper(sys.stdout.buffer); print("w")'; python3 -c 'import traceback; print(len(traceback.extract_stack()))'""",
        """del 1
del 1
x
w
1
""",
    ),
    (
        """python3 -c 'for i in range(10**6): print(i)' 2>e | head -1; echo ${PIPESTATUS[0]}; grep -c '^BrokenPipeError: .Errno 32. Broken pipe' e | sed 's/2/1/'; python3 -c 'import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL)
while 1: print(1)' | head -1; echo ${PIPESTATUS[0]}""",
        """0
120
1
1
141
""",
    ),
)
def test_exit(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """python3 -c '
import os, errno
for f in (lambda: open("no"), lambda: open("."), lambda: os.mkdir("."), lambda: os.read(99,1), lambda: os.chmod("no",0), lambda: os.listdir("/dev/null"), lambda: open("/dev/full","wb",0).write(b"x")):
    try: f()
    except OSError as e: print(type(e).__name__, e.errno, errno.errorcode[e.errno], e)
print(repr(OSError(errno.ENOENT,"x")), errno.EAGAIN, os.strerror(13))'""",
        """FileNotFoundError 2 ENOENT [Errno 2] No such file or directory: 'no'
IsADirectoryError 21 EISDIR [Errno 21] Is a directory: '.'
FileExistsError 17 EEXIST [Errno 17] File exists: '.'
OSError 9 EBADF [Errno 9] Bad file descriptor
FileNotFoundError 2 ENOENT [Errno 2] No such file or directory: 'no'
NotADirectoryError 20 ENOTDIR [Errno 20] Not a directory: '/dev/null'
OSError 28 ENOSPC [Errno 28] No space left on device
FileNotFoundError(2, 'x') 11 Permission denied
""",
    ),
)
def test_errors(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """python3 -c '
import os, shutil, stat, tempfile, pathlib, glob
os.umask(0o27); p=pathlib.Path("a/b"); p.mkdir(parents=True); (p/"f").write_text("x"); os.chmod(p/"f",0o751); os.symlink("b/f","a/l"); os.link(p/"f","a/h"); os.mkfifo("q")
shutil.copytree("a","c",symlinks=True); os.utime("c/h",(1,2.5))
print([(n,stat.filemode(os.lstat(n).st_mode)) for n in sorted(glob.glob("[cq]/**",recursive=True))+["q"]], os.stat("a/h").st_nlink, os.path.getmtime("c/h"), os.access("c/h",os.X_OK))
shutil.move("c","d"); shutil.unpack_archive(shutil.make_archive("z","gztar","d"),"u"); shutil.rmtree("a"); os.chdir("d/b"); os.chdir(".."); print(os.getcwd()[-2:], sorted(os.listdir("../u")), shutil.which("cat")[-4:], [(r,sorted(f)) for r,_,f in os.walk(".")])
with tempfile.TemporaryDirectory() as d, tempfile.NamedTemporaryFile(dir=d) as f, tempfile.TemporaryFile() as g: g.write(b"k"); g.seek(0); print(oct(os.stat(f.name).st_mode), g.read())'""",
        """[('c/', 'drwxr-x---'), ('c/b', 'drwxr-x---'), ('c/b/f', '-rwxr-x--x'), ('c/h', '-rwxr-x--x'), ('c/l', 'lrwxrwxrwx'), ('q', 'prw-r-----')] 2 2.5 True
/d ['b', 'h', 'l'] /cat [('.', ['h', 'l']), ('./b', ['f'])]
0o100600 b'k'
""",
    ),
    (
        """python3 -c '
import os, sys, select, fcntl
r,w=os.pipe(); s=os.dup(1); os.dup2(w,1); os.write(1,b"x"); os.dup2(s,1); print(r, select.select([r],[],[],0)[0], os.read(r,9)); os.set_blocking(r,False)
try: os.read(r,1)
except BlockingIOError as e: print(e.errno)
a,b=open("l","w"),open("l"); fcntl.flock(a,fcntl.LOCK_EX)
try: fcntl.flock(b,fcntl.LOCK_SH|fcntl.LOCK_NB)
except BlockingIOError: a.close(); fcntl.flock(b,fcntl.LOCK_SH); print("locked")
print(open(sys.argv[1]).read(), sys.stdin.isatty(), sys.stdout.seekable())' <(echo sub)""",
        """3 [3] b'x'
11
locked
sub
 False False
""",
    ),
    (
        r"""printf '\xff\n' > $'n\xfe'; python3 -c 'import sys,os; print(sys.argv[1], os.listdir()[0], sys.stdin.read(), os.environ["V"] if "V" in os.environ else "")' $'\xfd' < n* | od -An -tx1; echo abc > f; python3 -c 'import sys; sys.stdin.seek(1); print(input(), sys.stdout.seekable())' < f > o; cat o""",
        """ fd 20 6e fe 20 ff 0a 20 0a
bc True
""",
    ),
)
def test_files(shell, script, output):
    assert shell(script) == output


@cases(
    (
        r"""python3 -c '
import subprocess as s, os, sys
print(len(s.run(["cat"],input=b"x"*500000,capture_output=True).stdout))
a=s.Popen(["yes"],stdout=s.PIPE); b=s.Popen(["head","-1"],stdin=a.stdout,stdout=s.PIPE); a.stdout.close(); print(b.communicate(), a.wait())
try: s.run(["sleep","9"],timeout=.05)
except s.TimeoutExpired as e: print(e.cmd)
for k in ({"args":["nope"]},{"args":["ls"],"cwd":"no"},{"args":["/dev/null"]}):
    try: s.run(**k)
    except OSError as e: print(e)
p=s.Popen([sys.executable,"-uc","while 1: print(input()*2)"],stdin=s.PIPE,stdout=s.PIPE,text=True,bufsize=1); p.stdin.write("a\n"); print(p.stdout.readline(), p.poll()); p.terminate(); print(p.wait(), s.getstatusoutput("echo x; exit 3"),flush=True)
os.execvp("echo",["echo","replaced"])'""",
        r"""500000
(b'y\n', None) -13
['sleep', '9']
[Errno 2] No such file or directory: 'nope'
[Errno 2] No such file or directory: 'no'
[Errno 13] Permission denied: '/dev/null'
aa
 None
-15 (3, 'x')
replaced
""",
    ),
)
def test_subprocess(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """python3 -c '
import asyncio, concurrent.futures as c, multiprocessing as m, threading, queue
async def n(d): await asyncio.sleep(d/100); print(d); return d
async def main():
    print(await asyncio.gather(n(3),n(1)), await asyncio.to_thread(abs,-1))
    try: await asyncio.wait_for(n(500),.01)
    except TimeoutError: print("late")
    p=await asyncio.create_subprocess_shell("tr a b; exit 2",stdin=-1,stdout=-1); print(await p.communicate(b"aa"), p.returncode)
asyncio.run(main())
with c.ProcessPoolExecutor() as e: print([f.result() for f in c.as_completed([e.submit(abs,-2)])])
with m.Pool(2) as p: print(p.map(abs,[-1,-2]), p.starmap(pow,[(2,3)]), m.cpu_count()>0)
print(threading.Event().wait(.01))
try: queue.Queue().get(timeout=.01)
except queue.Empty: print("empty")'""",
        """1
3
[3, 1] 1
late
(b'bb', None) 2
[2]
[1, 2] [8] True
False
empty
""",
    ),
)
def test_concurrency(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """TZ=Europe/Berlin python3 -c '
import time, datetime as d, zoneinfo, os
print(time.tzname, time.timezone, d.datetime.fromtimestamp(1720000000).astimezone().strftime("%F %T %Z %z"), time.mktime((2024,1,1,0,0,0,0,0,-1)), d.datetime(2040,7,1).timestamp())
print(d.datetime(2024,7,1,tzinfo=zoneinfo.ZoneInfo("America/New_York")).utcoffset()); os.environ["TZ"]="JST-9"; time.tzset(); print(time.strftime("%H %Z",time.localtime(0)))'""",
        """('CET', 'CEST') -3600 2024-07-03 11:46:40 CEST +0200 1704063600.0 2224706400.0
-1 day, 20:00:00
09 JST
""",
    ),
)
def test_time_zones(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """python3 -c '
import signal, time, os
def h(n,f): raise TimeoutError(n)
signal.signal(signal.SIGALRM,h)
for f in (lambda: time.sleep(5), lambda: any(0 for _ in iter(int,1))):
    signal.setitimer(signal.ITIMER_REAL,.02)
    try: f()
    except TimeoutError as e: print(e)
try: signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt: print("interrupted")'""",
        """14
14
interrupted
""",
    ),
)
def test_signals(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """python3 -c '
import getpass, platform, uuid, locale, shutil, logging, sys, os, pwd, sysconfig, doctest, pdb, pydoc, timeit, cProfile, shelve, email.message, http.client, mimetypes, zipfile, venv, py_compile, tracemalloc, time, secrets, hmac, urllib.request
logging.basicConfig(stream=sys.stdout); logging.warning("w"); print(locale.getpreferredencoding(), len(str(uuid.uuid4())), tuple(shutil.get_terminal_size()), hash(1), time.process_time()<5, sys.getrecursionlimit(), bool(sysconfig.get_paths()))
with shelve.open("s") as s: s["a"]=1
sys.setrecursionlimit(10**6); f=lambda n: n and 1+f(n-1); print(f(100000))'""",
        """WARNING:root:w
UTF-8 36 (80, 24) 1 True 1000 True
100000
""",
    ),
)
def test_other_modules(shell, script, output):
    assert shell(script) == output


def test_a_traceback_shows_only_the_users_frames(session):
    session.fs.write("a.py", "import json\nimport b\n")
    session.fs.write("b.py", "raise ValueError(1)\n")
    assert session.exec("python a.py").stderr == (
        "Traceback (most recent call last):\n"
        '  File "/workspace/a.py", line 2, in <module>\n    import b\n'
        '  File "/workspace/b.py", line 1, in <module>\n    raise ValueError(1)\n'
        "ValueError: 1\n"
    )
    assert session.fs.listdir(".") == ["a.py", "b.py"]


@cases(
    ("import urllib.request as u; u.urlopen('https://example.invalid')", "the network is off (set Policy.network)"),
    ("import socket; socket.create_connection(('example.invalid', 22))", "the network is off (set Policy.network)"),
    ("import os; os.fork()", "multiprocessing and subprocess work"),
    ("import ctypes; ctypes.CDLL('libc.so.6')", "ctypes cannot load or call native code"),
    ("import ctypes; ctypes.pythonapi.Py_IncRef", "ctypes cannot load or call native code"),
    ("import ctypes; ctypes.string_at(2**31, 1)", "invalid address"),
    (
        "import socket, ssl; ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).wrap_socket(socket.socketpair()[0], True)",
        "serve plain HTTP",
    ),
    ("import hashlib; hashlib.pbkdf2_hmac('sha256', b'', b'', 10**9)", "at most 2**24 rounds"),
)
def test_what_is_missing_says_why(session, script, output):
    assert output in session.exec("python -", stdin=script.encode()).stderr


STATE = """
import locale, os, sys
print(sys.flags, sys.path, sys.argv, sys.executable, sys.prefix, sys.dont_write_bytecode, sys.meta_path, sys._stdlib_dir)
print(sorted(os.environ.items()), os.getcwd(), hash("a"), list({"x", "y", "z"}), locale.getencoding(), sys.getfilesystemencoding(), sorted(globals()))
for s in sys.stdin, sys.stdout, sys.stderr:
    print(s.name, s.mode, s.encoding, s.errors, s.line_buffering, s.write_through, s.seekable(), type(s.buffer))
import json, unittest
print(json.__spec__.origin, type(json.__loader__), hasattr(unittest, "mock"), "csv" in sys.modules)
"""


@pytest.mark.parametrize(
    "command",
    [
        "python a.py x y",
        "python -m a < a.py > out; cat out",
        'python -uc "$(cat a.py)"',
        "cd /tmp; PYTHONPATH=lib:/x TZ=Asia/Tokyo python -P - z < /workspace/a.py",
        "python -c 'for i in range(10**6): print(i)' | head -1; echo ${PIPESTATUS[0]}",
        "python -c 'raise KeyboardInterrupt'",
        "python -c 'print(1)' > /dev/full",
        "python -c 'print(1)' >&-",
    ],
)
def test_the_warm_start_equals_the_cold_one(session, monkeypatch, command):
    session.fs.write("a.py", STATE)
    script = f": | {{ {command}; }}"
    warm = session.fork().exec(script)
    monkeypatch.setattr(python_start, "_options_suit", lambda argv: False)
    cold = session.fork().exec(script)
    assert (warm.stdout, warm.stderr, warm.exit_code) == (cold.stdout, cold.stderr, cold.exit_code)
    assert warm.usage.peak_memory_bytes != cold.usage.peak_memory_bytes, "both runs started the same way"


def test_a_child_inherits_the_environment_the_folder_and_the_descriptors(shell):
    code = 'import os; os.putenv("A", "1"); os.chdir("/tmp"); os.system("echo $A $PWD >&3")'
    assert shell(f"python -c '{code}' 3>&1") == "1 /tmp\n"


@cases(
    (
        r"""python missing.py 2>&1; python3 -I missing.py 2>&1; touch f; python f/x 2>&1""",
        "python: can't open file '/workspace/missing.py': [Errno 2] No such file or directory\npython3: can't open file '/workspace/missing.py': [Errno 2] No such file or directory\npython: can't open file '/workspace/f/x': [Errno 20] Not a directory\n",
    ),
    (
        r"""python -c 'import errno, os, shutil, threading, time; u = shutil.disk_usage("."); print(0 < u.free <= u.total, os.statvfs(".").f_namemax, errno.ENODATA, errno.errorcode[62], time.thread_time() >= 0 < threading.get_native_id())'""",
        "True 255 61 ETIME True\n",
    ),
    (
        r"""python -c 'import hashlib; print(hashlib.pbkdf2_hmac("sha256", b"a", b"b", 10).hex(), hashlib.pbkdf2_hmac("sha1", b"k" * 99, b"s", 2, 45).hex())'""",
        "8035ce8e3b671cc36ec2cc1cb7a42b34cceb06171c74aec543cb94b4d6b3774a f38d4c3112b35af70634a8ee012f6be941e1ba0c2f202647e53e6e834af4fb4954802bbcfb031bd81072aadada\n",
    ),
    (
        r"""python -c 'import resource as r; peak = lambda: r.getrusage(r.RUSAGE_SELF).ru_maxrss; a = peak(); x = b"x" * 50_000_000; print(30_000 < peak() - a < 70_000)'""",
        "True\n",
    ),
    (
        r"""python -c 'import asyncio, os
async def main():
    seen = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(15, seen.set)
    os.kill(os.getpid(), 15)
    print(await asyncio.wait_for(seen.wait(), 5))
asyncio.run(main())'""",
        "True\n",
    ),
    (
        r"""python -c 'import multiprocessing as m
lock, queue = m.Lock(), m.Queue()
def put(x):
    with lock: queue.put(x)
with m.Pool(1) as pool:
    pool.map(put, [1, 2]); print(queue.get(), queue.get())'""",
        "1 2\n",
    ),
)
def test_what_a_wasi_build_lacks(shell, script, output):
    assert shell(script) == output


@pytest.mark.parametrize("megabytes", [12, 16, 22, 27, 28])
def test_python_runs_in_less_memory_than_its_image(runtime, megabytes):
    with runtime.session(limits=Limits(memory_bytes=megabytes << 20)) as session:
        assert session.exec("python -c 'import json; print(len(bytes(1 << 20)))'").stdout == "1048576\n"


@pytest.mark.parametrize("command", ["python main.py", "python < main.py", 'python -c "$(< main.py)"'])
def test_a_program_with_no_guard_is_forked(session, command):
    program = "import multiprocessing as m\nprint('once')\nk = 2\ndef f(n): return n * k\nk = 3\nprint(m.Pool(2).map(f, [1, 2]))"
    session.fs.write("main.py", program)
    assert session.exec(command).stdout == "once\n[3, 6]\n"


def test_threads_count_as_processes(runtime):
    program = "import threading as t\ntry:\n while True: t.Thread(target=t.Event().wait, daemon=True).start()\nexcept RuntimeError as e: print(t.active_count(), e)"
    result = runtime.session(limits=Limits(processes=8)).exec("python -", stdin=program.encode())
    assert (result.stdout, result.limit) == ("7 can't start new thread\n", "processes")


def test_a_thread_that_crashes_ends_its_process(session):
    result = session.exec(
        "python -c 'import os, threading, time; threading.Thread(target=os.abort).start(); time.sleep(20)'"
    )
    assert result.exit_code == 134


DEEP = """
import functools, sys, threading
sys.setrecursionlimit(100000)
@functools.cache
def depth(n): return n and depth(n - 1) + 1
print(depth(10000))
depth.cache_clear()
t = threading.Thread(target=lambda: print(depth(10000))); t.start(); t.join()
try: depth(-1)
except RecursionError: print("too deep")
"""


def test_cached_recursion_goes_deep_in_any_thread_and_still_ends_in_an_error(session):
    assert session.exec("python -", stdin=DEEP.encode()).stdout == "10000\n10000\ntoo deep\n"
