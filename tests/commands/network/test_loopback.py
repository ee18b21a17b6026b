"""The session's own network, as the shell and its commands see it."""

import socket
import sys

from loopback import serving
from shoal import Limits, Network, Policy
from tables import cases

UP = "until ss -ltuxH | grep -q .; do sleep 0.002; done"
REPLY = r"printf 'HTTP/1.0 200 OK\r\nX-A: b\r\n\r\nbody\n'"


@cases(
    (f"echo there | nc -l 8000 > got & {UP}; echo hi | nc -N localhost 8000; wait; cat got", "there\nhi\n"),
    (f"nc -l -p 8000 < /dev/null | wc -c & {UP}; head -c 9000000 /dev/zero | nc -N 127.0.0.1 8000; wait", "9000000\n"),
    (f"nc -lk 8000 & {UP}; echo a | nc -N localhost 8000; echo b | nc -q0 localhost 8000; sleep .1; kill %1", "a\nb\n"),
    (f"nc -lu -W1 8000 & {UP}; echo ping > /dev/udp/127.0.0.1/8000; wait", "ping\n"),
    (f"nc -6 -l 8000 & {UP}; echo six | nc -N ::1 8000; wait", "six\n"),
    (f"nc -lU s & {UP}; stat -c %F s; ls -F; echo u | nc -NU s; wait", "socket\ns=\nu\n"),
    (
        f"nc -lU s & {UP}; nc -zU s; wait; nc -U s 2>&1; cat s 2>&1",
        "nc: s: Connection refused\ncat: s: No such device or address\n",
    ),
    (
        f"nc -lU s & {UP}; kill %1; tar cf t s 2>&1; nc -lU s 2>&1",
        "tar: s: socket ignored\nnc: Address already in use\n",
    ),
    ("nc -zv 127.0.0.1 8000 2>&1; echo $?", "nc: connect to 127.0.0.1 port 8000 (tcp) failed: Connection refused\n1\n"),
    (
        f"nc -l 8001 & {UP}; nc -zv 127.0.0.1 8000-8002 2>&1 | grep -v failed",
        "Connection to 127.0.0.1 8001 port [tcp/*] succeeded!\n",
    ),
    ("nc -l 80 2>&1", "nc: Permission denied\n"),
    ("nc -l 10.0.0.1 8000 2>&1", "nc: Cannot assign requested address\n"),
    ("nc localhost 99999 2>&1", "nc: port number too large: 99999\n"),
    ("nc example.test 80 2>&1", 'nc: getaddrinfo for host "example.test": the network is off (set Policy.network)\n'),
    (
        f"printf 'a\\nb\\n' | nc -l 8000 & {UP}; exec 3<>/dev/tcp/localhost/8000; read -u3 x; read -u3 y; echo $y$x >&3; exec 3>&-; wait",
        "ba\n",
    ),
    ("(: > /dev/tcp/127.0.0.1/8000) 2>&1 | grep -c 'Connection refused'", "1\n"),
    (
        "mkfifo p; python3 -c 'import os; os.listdir(\"p\")' 2>&1 | tail -1",
        "NotADirectoryError: [Errno 20] Not a directory: 'p'\n",
    ),
)
def test_sockets(shell, script, output):
    assert shell(script) == output


@cases(
    (f"{REPLY} | nc -lN 8000 > /dev/null & {UP}; curl -si localhost:8000", "HTTP/1.0 200 OK\r\nX-A: b\r\n\r\nbody\n"),
    (
        f"{REPLY} | nc -lN 8000 > got & {UP}; wget -qO- 'localhost:8000/a b/../c?d'; wait; head -1 got",
        "body\nGET /c?d HTTP/1.1\r\n",
    ),
    (
        f"{REPLY} | nc -lN 8000 > got & {UP}; curl -s -H 'Host: x' -d a=1 localhost:8000; wait; grep -e Host -e a= got",
        "body\nHost: x\r\na=1\n",
    ),
    (f"{REPLY} | nc -lNU s > /dev/null & {UP}; curl -s --unix-socket s http://x/", "body\n"),
    (
        f"(sleep .05; {REPLY} | nc -lN 8000 > /dev/null) & curl -s --retry 99 --retry-delay .02 --retry-connrefused localhost:8000",
        "body\n",
    ),
    (f"nc -lN 8000 > /dev/null & {UP}; curl -s localhost:8000; echo $?", "52\n"),
    (f"nc -l 8000 > /dev/null & {UP}; curl -sm .05 localhost:8000; echo $?", "28\n"),
    (
        f"nc -l 8000 & {UP}; curl -sS https://localhost:8000 2>&1",
        "curl: (35) a server inside the sandbox speaks no TLS: use http://\n",
    ),
    ("curl -s localhost:8000; echo $?; wget -q localhost:8000; echo $?", "7\n4\n"),
)
def test_http(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "ss -ltn",
        "State  Recv-Q Send-Q Local Address:Port Peer Address:PortProcess\nLISTEN 0      1            0.0.0.0:8000      0.0.0.0:*          \n",
    ),
    ("ss -Hltnp 'sport = :8000' | grep -c 'users:((\"nc\",pid='; ss -Hltn sport = :1; ss -Hlu", "1\n"),
    ("netstat -ltn | tail -1", "tcp        0      0 0.0.0.0:8000            0.0.0.0:*               LISTEN     \n"),
    ("exec 3<>/dev/tcp/127.0.0.1/8000; netstat -tn | grep -c ESTABLISHED; ss -Htn state established | wc -l", "2\n2\n"),
)
def test_listings(shell, script, output):
    assert shell(f"nc -lk 8000 & {UP}; {script}; kill %1") == output


def test_each_session_and_each_fork_has_its_own_ports(runtime):
    with runtime.session(limits=Limits(job_timeout=30)) as session:
        session.exec(f"nc -lk 8000 > /dev/null 2>&1 & {UP}", wait_for_jobs=False)
        statuses = [
            each.exec("nc -z localhost 8000").exit_code for each in (session, session.fork(), runtime.session())
        ]
        assert statuses == [0, 1, 1]


def test_it_needs_no_socket_of_the_host_and_no_httpx(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx", None)
    monkeypatch.setattr(socket, "socket", None)
    assert shell(f"{REPLY} | nc -lN 8000 > /dev/null & {UP}; curl -s localhost:8000") == "body\n"


def test_a_sockets_file_is_saved(runtime, session):
    session.exec(f"nc -lU s & {UP}; kill %1")
    saved = type(session.snapshot()).from_bytes(session.snapshot().to_bytes())
    assert runtime.session(snapshot=saved).exec("test -S s").ok


def test_the_sessions_own_server_comes_before_the_hosts_and_gets_no_credentials(runtime):
    with serving(lambda *request: (200, {}, b"host\n")) as (url, _):
        network, port = Network(allow=[url], headers={"Authorization": "Bearer secret"}), url.rpartition(":")[2]
        script = f"curl -s {url}; {REPLY} | nc -lN {port} > got & {UP}; curl -s {url}; wait; grep -c secret got"
        assert runtime.session(policy=Policy(network=network)).exec(script).stdout == "host\nbody\n0\n"


def test_a_raw_connection_to_the_outside_is_held_to_the_policy(runtime):
    with serving(lambda *request: (200, {}, b"host\n")) as (url, seen):
        session, port = runtime.session(policy=Policy(network=Network(allow=[f"{url}/a"]))), url.rpartition(":")[2]

        def send(text):
            return session.exec(f"printf '{text}' | nc -N 127.0.0.1 {port}")

        assert send(r"GET /a HTTP/1.0\r\n\r\n").stdout.endswith("\r\n\r\nhost\n")
        assert "Network.allow" in send(r"GET /b HTTP/1.0\r\n\r\n").stderr
        assert "Network.methods" in send(r"DELETE /a HTTP/1.0\r\n\r\n").stderr
        assert "may not be sent" in send(r"GET /a HTTP/1.1\r\nHost: other\r\n\r\n").stderr
        assert "may not be sent" in send(r"GET http://other/a HTTP/1.0\r\n\r\n").stderr
        assert "only HTTP" in send(r"PING\r\n\r\n").stderr
        assert len(seen) == 1
