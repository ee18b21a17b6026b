"""The usual folders, /proc, and what every language says of the machine."""

from shoal import Limits, Policy
from tables import cases


@cases(
    ("ls -d /opt /srv /root /run /var/log /usr/share /etc/hosts | wc -l; id -u nobody", "7\n65534\n"),
    ("mkdir /data /opt/app /var/log/app && rmdir /data; rm -r /opt 2>/dev/null; echo $?", "1\n"),
    ("cat /proc/self/comm; tr '\\0' ' ' < /proc/$$/cmdline", "cat\nbash "),
    (
        "sleep 9 >/dev/null & sleep .1; tr '\\0' ' ' < /proc/$!/cmdline; kill $!; wait; ls /proc/$! 2>/dev/null",
        "sleep 9 ",
    ),
    ("cd /tmp; readlink /proc/self/cwd; exec 3> f; readlink /proc/self/fd/3", "/tmp\n/tmp/f\n"),
    ("echo a | cat /proc/self/fd/0; echo b > /proc/self/fd/1", "a\nb\n"),
    ("A=1 grep -z ^A= /proc/self/environ; grep ^Uid /proc/self/status", "A=1\0Uid:\t1000\t1000\t1000\t1000\n"),
    ("find /proc -name uptime; cd /proc/self && cd .. && pwd", "/proc/uptime\n/proc\n"),
    ("uptime -p; uptime | grep -c 'load average'", "up 0 minutes\n1\n"),
    (
        "sleep 9 & sleep 9 & sleep .1; pidof sleep | wc -w; killall -w sleep; killall sleep 2>&1",
        "2\nsleep: no process found\n",
    ),
)
def test_machine(shell, script, output):
    assert shell(script) == output


def test_every_language_agrees(shell):
    answers = shell(
        """
        echo $(nproc) $(whoami) $(hostname)
        echo $(grep -c ^processor /proc/cpuinfo) $USER $HOSTNAME
        python -c 'import os, getpass, socket; print(os.cpu_count(), getpass.getuser(), socket.gethostname())'
        python -c 'import os, platform, multiprocessing as m; print(m.cpu_count(), os.getlogin(), platform.node())'
        js -p '[os.cpus().length, os.userInfo().username, os.hostname()].join(" ")'
        js -p '[os.availableParallelism(), process.env.USER, os.hostname()].join(" ")'
        """
    )
    assert answers == "4 user shoal\n" * 6


def test_memory_is_the_sessions_own(runtime):
    session = runtime.session(limits=Limits(memory_bytes=300 << 20))
    script = "free -m | awk '/Mem/ {print $2}'; awk '/MemTotal/ {print $2 / 1024}' /proc/meminfo; js -p 'os.totalmem() >> 20'"
    assert session.exec(script).stdout == "300\n" * 3


def test_proc_leads_past_no_root(runtime):
    session = runtime.session(files={"/srv/secret": "s"}, policy=Policy(read_roots=["/workspace"]))
    result = session.exec("cat /proc/self/root/srv/secret /proc/self/cwd/../srv/secret")
    assert (result.stdout, result.denied) == ("", True)
    assert not session.changes()
