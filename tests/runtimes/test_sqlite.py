"""The sqlite3 shell, and databases that it shares with Python."""

import sqlite3
from contextlib import closing

import pytest

from tables import cases


@cases(
    (
        """sqlite3 a.db 'pragma journal_mode=wal; create table t(x); insert into t values(1)'; python3 -c '
import sqlite3, subprocess as s
c=sqlite3.connect("a.db"); c.execute("insert into t values(2)"); q=lambda x: s.run(["sqlite3","a.db",x],capture_output=True,text=True)
print(q("select count(*) from t").stdout, "locked" in q("insert into t values(9)").stderr); c.commit(); q("insert into t values(3)"); print(c.execute("select * from t").fetchall())
c.execute("begin"); c.execute("select * from t").fetchall(); q("insert into t values(4)"); print(c.execute("select count(*) from t").fetchall()); c.commit(); print(q("pragma wal_checkpoint(truncate)").stdout, c.execute("select count(*) from t").fetchall()); c.close()'; ls""",
        """wal
1
 True
[(1,), (2,), (3,)]
[(3,)]
0|0|0
 [(4,)]
a.db
""",
    ),
)
def test_python_holds_a_wal_database_open_while_the_shell_uses_it(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """for mode in wal delete; do sqlite3 $mode.db "pragma journal_mode=$mode; create table c(n); insert into c values(0); create table pad(b)"
for i in 1 2 3; do python3 -c '
import sqlite3, sys
c=sqlite3.connect(sys.argv[1],timeout=15,isolation_level=None); c.execute("pragma synchronous=off")
for i in range(150): c.execute("begin immediate"); n,=c.execute("select n from c").fetchone(); c.execute("update c set n=?",(n+1,)); c.execute("insert into pad values(randomblob(20000))"); c.execute("commit"); c.execute("select count(*) from pad").fetchall()' $mode.db & done; wait; sqlite3 $mode.db 'select n from c; select count(*) from pad; pragma integrity_check'; done""",
        """wal
450
450
ok
delete
450
450
ok
""",
    ),
)
def test_three_writers_lose_nothing(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "sqlite3 :memory: '.shell echo hi' '.import --csv \"|printf \\\"a\\\\n1\\\\n\\\"\" t' '.once \"|tr 1 2\"' 'select * from t' 'select \"dq\", sqrt(4), json_extract(\"[1]\",\"$[0]\"), \"ab\" regexp \"a.\"' 'select sum(value) from generate_series(1,4)' \"select writefile('w','abc'), readfile('w')\"; TZ=Asia/Tokyo sqlite3 :memory: \"select datetime(0,'unixepoch','localtime')\"",
        """hi
2
dq|2.0|2|2
20
3|abc
1970-01-01 09:00:00
""",
    ),
)
def test_the_shell(shell, script, output):
    assert shell(script) == output


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_killed_writer_leaves_no_lock_and_rolls_back(session, shell, mode):
    session.fs.write(
        "writer.py",
        """import os, sqlite3, time
db = sqlite3.connect("a.db")
db.execute("pragma cache_size = 1")  # so that the unfinished transaction reaches the files
db.executemany("insert into t values (zeroblob(9999))", [()] * 100)
print(os.getpid(), flush=True)
time.sleep(60)""",
    )
    shell(f"sqlite3 a.db 'pragma journal_mode = {mode}; create table t(x); insert into t values (1)'")
    shell("python writer.py | { read pid; kill -9 $pid; }")
    assert shell("sqlite3 a.db 'insert into t values (2); select * from t; pragma integrity_check'") == "1\n2\nok\n"


def test_a_wal_database_that_an_application_left_opens_in_both(session, shell, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as db:
        db.executescript("pragma journal_mode = wal; create table t(x); insert into t values (7)")
        for file in tmp_path.iterdir():
            session.fs.write(file.name, file.read_bytes())
    assert session.fork().exec("sqlite3 a.db 'select x from t'").stdout == "7\n"
    query = """python -c 'import sqlite3; print(*sqlite3.connect("a.db").execute("select x from t"))'"""
    assert shell(query) == "(7,)\n"


def test_python_searches_the_shells_full_text_table(shell):
    shell("""sqlite3 a.db "create virtual table d using fts5(body); insert into d values ('red fox'), ('dog')" """)
    query = """python -c 'import sqlite3; print(*sqlite3.connect("a.db").execute("select * from d(?)", ["fox"]))'"""
    assert shell(query) == "('red fox',)\n"


def test_a_lock_in_one_fork_is_not_felt_in_another(session, shell):
    shell("sqlite3 a.db 'create table t(x)'")
    fork = session.fork()
    with closing(session.stream("sqlite3 a.db 'begin exclusive' '.shell echo held; sleep 30'")) as stream:
        assert next(iter(stream)).data == b"held\n"
        assert fork.exec("sqlite3 a.db 'insert into t values (1)'").ok
