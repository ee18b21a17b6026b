"""Owners, groups and modes, and the commands that change who one is."""

import pytest

from shoal import Policy
from tables import cases

ACCOUNTS = "groupadd dev; useradd -m -s /bin/bash -G dev alice; useradd -m -s /bin/bash bob"


@pytest.fixture
def session(runtime):
    with runtime.session(user="root") as session:
        assert session.exec(ACCOUNTS).ok
        yield session


@cases(
    ("id; echo $UID $HOME $USER ~alice", "uid=0(root) gid=0(root) groups=0(root)\n0 /root root /home/alice\n"),
    ("export UID; printenv UID; su bob -c 'echo $UID'", "0\n1002\n"),
    ("id alice", "uid=1001(alice) gid=1002(alice) groups=1002(alice),1001(dev)\n"),
    ("id -Gn alice; id -u bob; groups bob", "alice dev\n1002\nbob : bob\n"),
    ("id carol 2>&1; echo $?", "id: ‘carol’: no such user\n1\n"),
    ("getent passwd bob 0", "bob:x:1002:1003::/home/bob:/bin/bash\nroot:x:0:0:root:/root:/bin/bash\n"),
    ("getent group dev; getent group none; echo $?", "dev:x:1001:alice\n2\n"),
    ("getent hosts 127.0.0.1", "127.0.0.1       localhost\n"),
    ("useradd bob 2>&1; echo $?", "useradd: user 'bob' already exists\n9\n"),
    ("useradd -G none c 2>&1; echo $?; id c 2>/dev/null", "useradd: group 'none' does not exist\n6\n"),
    ("useradd -u 1001 c 2>&1; echo $?", "useradd: UID 1001 is not unique\n4\n"),
    ("useradd a:b 2>/dev/null; echo $?; useradd -c $'x\\nevil::0:0:::' c 2>/dev/null; echo $?", "3\n3\n"),
    ("useradd -r svc; id svc; ls /home", "uid=999(svc) gid=999(svc) groups=999(svc)\nalice\nbob\nuser\n"),
    ("mkdir /etc/skel; : > /etc/skel/.rc; useradd -m c; stat -c %U:%G ~c/.rc", "c:c\n"),
    ("usermod -aG sudo alice; id -Gn alice; usermod -G users alice; id -Gn alice", "alice sudo dev\nalice users\n"),
    ("usermod -l al -d /srv/al -m alice; getent group dev; stat -c %U /srv/al", "dev:x:1001:al\nal\n"),
    ("usermod -u 2000 bob; stat -c %u ~bob", "2000\n"),
    ("userdel -r bob; ls /home; getent group bob shadow", "alice\nuser\n"),
    ("groupdel alice 2>&1; echo $?", "groupdel: cannot remove the primary group of user 'alice'\n8\n"),
    ("groupmod -n ops -g 3000 dev; gpasswd -a bob ops >/dev/null; getent group ops", "ops:x:3000:alice,bob\n"),
    ("adduser -q --disabled-password --gecos '' c; adduser -q c dev; id -Gn c", "c users dev\n"),
    ("echo '# mine' >> /etc/passwd; useradd c; grep -c mine /etc/passwd", "1\n"),
    ("for n in {1..20}; do useradd u$n & done; wait; cut -d: -f3 /etc/passwd | sort -u | wc -l", "29\n"),
    ("echo bob:pw | chpasswd; passwd -l bob >/dev/null; getent shadow bob | cut -c1-12", "bob:!$pbkdf2\n"),
    ("su bob -c 'useradd c' 2>&1", "useradd: Permission denied.\nuseradd: cannot lock /etc/passwd; try again later.\n"),
    ("su bob -c 'cat /etc/shadow' 2>&1", "cat: /etc/shadow: Permission denied\n"),
)
def test_accounts(shell, script, output):
    assert shell(script) == output


@cases(
    ("su alice -c 'id -un; pwd; echo $HOME'", "alice\n/workspace\n/home/alice\n"),
    ("export X=1; su - alice -c 'pwd; echo $USER-$X'", "/home/alice\nalice-\n"),
    ("echo whoami | su bob; whoami", "bob\nroot\n"),
    ("su nobody -c id; su -s /bin/sh nobody -c 'id -u'", "This account is currently not available.\n65534\n"),
    ("runuser -u bob -- id -un; sudo -u alice id -Gn", "bob\nalice dev\n"),
    ("export X=1; sudo -u bob A=2 sh -c 'echo $X-$A-$SUDO_USER'; sudo -Eu bob printenv X", "-2-root\n1\n"),
    ("sudo -iu bob echo 'a  b;' '$PWD'", "a  b; /home/bob\n"),
    ("sudo nothing 2>&1; echo $?; sudo sh -c 'exit 7'; echo $?", "sudo: nothing: command not found\n1\n7\n"),
    ("su bob -c 'su -c id' 2>/dev/null; echo $?; su bob -c 'sudo id' 2>/dev/null; echo $?", "1\n1\n"),
    ('sleep 9 >/dev/null & su bob -c "kill $! 2>/dev/null"; echo $?; kill $!; wait $!; echo $?', "1\n143\n"),
    ("su bob -c 'exec sleep 9' & sleep .2; ps -o user= -C sleep; killall -u bob; wait $!; echo $?", "bob\n143\n"),
)
def test_switching(shell, script, output):
    assert shell(script) == output


@cases(
    ("echo a > f; chmod 0 f; cat f; echo b > f; ./f 2>/dev/null; echo $?", "a\n126\n"),
    (
        "echo a > f; chown :dev f; chmod 640 f; su alice -c 'cat f'; su bob -c 'cat f' 2>&1",
        "a\ncat: f: Permission denied\n",
    ),
    ("echo a > f; chown alice:dev f; chmod 060 f; su alice -c 'cat f' 2>&1", "cat: f: Permission denied\n"),
    ("mkdir -m 700 d; echo a > d/f; su bob -c 'cat d/f' 2>&1", "cat: d/f: Permission denied\n"),
    (
        "su alice -c ': > /tmp/f'; su bob -c 'rm -f /tmp/f' 2>&1",
        "rm: cannot remove '/tmp/f': Operation not permitted\n",
    ),
    ("su alice -c ': > /tmp/f'; su bob -c ': > /tmp/g; mv /tmp/g /tmp/f' 2>/dev/null; stat -c %U /tmp/f", "alice\n"),
    ("install -d -g dev -m 2775 d; su alice -c 'mkdir d/e; : > d/f'; stat -c '%G %a' d/*", "dev 2755\ndev 644\n"),
    (
        ": > f; chown alice f; su alice -c 'chgrp dev f; chgrp bob f; chown bob f' 2>/dev/null; stat -c %U:%G f",
        "alice:dev\n",
    ),
    (": > f; chmod 6755 f; chown -v bob: f; stat -c %a f", "changed ownership of 'f' from root:root to bob:bob\n755\n"),
    ("mkdir d; : > f; ln -s ../f d/l; chown -R 7:8 d; stat -c %u:%g d d/l f", "7:8\n7:8\n0:0\n"),
    (": > a; : > b; chown bob a; chown --from=bob alice a b; stat -c %U a b", "alice\nroot\n"),
    (": > f; chmod 666 f; su bob -c 'touch f && ! touch -d 2020-01-01 f && ! chmod 7 f' 2>/dev/null; echo $?", "0\n"),
    (
        ": > f; su bob -c 'ln f ~/l' 2>&1",
        "ln: failed to create hard link '/home/bob/l' => 'f': Operation not permitted\n",
    ),
    (
        "echo a > f; chown bob:dev f; cp -p f g; cp f h; sed -i s/a/b/ f; stat -c %U:%G f g h",
        "bob:dev\nbob:dev\nroot:root\n",
    ),
    (
        ": > f; chown bob:dev f; tar cf t f; rm f; tar xf t; stat -c %U:%G f; tar xf t --no-same-owner; stat -c %U f",
        "bob:dev\nroot\n",
    ),
    (": > a; : > b; chown bob:dev a; chown 7 b; ls -l a b | cut -c14-22", "bob dev  \n  7 root \n"),
    (": > a; : > b; chown bob a; chown 7 b; find . -user bob; find . -nouser", "./a\n./b\n"),
    (
        "printf '#!/bin/sh\\necho mine' > /usr/local/bin/cat; chmod +x /usr/local/bin/cat; cat; env cat; : | cat",
        "mine\nmine\nmine\n",
    ),
    ("chmod -x /usr/bin/rev; rev 2>/dev/null; echo $?; rm /bin/tac; tac 2>/dev/null; echo $?", "126\n127\n"),
    ("su bob -c 'touch /usr/bin/x /etc/x /dev/x' 2>&1 | grep -c 'Permission denied'", "3\n"),
    ("{ rm /dev/null; chmod 0 /dev/null; : > /dev/x; mkdir /proc/x; } 2>&1 | grep -c Read-only", "4\n"),
)
def test_permissions(shell, script, output):
    assert shell(script) == output


@cases(
    ("python -c 'import os, getpass; print(os.getuid(), os.getlogin(), getpass.getuser())'", "0 root root\n"),
    (
        "su alice -c 'python -c \"import os; print(os.getuid(), os.getgid(), os.getgroups())\"'",
        "1001 1002 [1001, 1002]\n",
    ),
    (
        ': > f; python -c \'import shutil, os; shutil.chown("f", "bob", "dev"); print(os.stat("f")[4:6])\'',
        "(1002, 1001)\n",
    ),
    ('python -c \'import subprocess as s; s.run("whoami", user="bob"); s.run("whoami")\'', "bob\nroot\n"),
    (
        "python -c 'import os; os.seteuid(7); os.seteuid(0); os.setuid(7); os.setuid(0)' 2>&1 | tail -1",
        "PermissionError: [Errno 1] Operation not permitted\n",
    ),
    (
        "su bob -c 'python -c \"import os; os.setuid(0)\"' 2>&1 | tail -1",
        "PermissionError: [Errno 1] Operation not permitted\n",
    ),
    (
        'su bob -c \'python -c "open(\\"/etc/x\\", \\"w\\")"\' 2>&1 | tail -1',
        "PermissionError: [Errno 13] Permission denied: '/etc/x'\n",
    ),
    ("echo 'print(1)' > /usr/lib/python3.14/this.py; python -c 'import this'", "1\n"),
    ("echo x = 2 > /usr/lib/python3.14/site-packages/mine.py; python -c 'import mine; print(mine.x)'", "2\n"),
    ("su bob -c 'js -p \"[process.getuid(), os.userInfo().username].join()\"'", "1002,bob\n"),
    (': > f; js -e \'fs.chownSync("f", 7, 8); console.log(fs.statSync("f").gid)\'', "8\n"),
    ("js -p 'String(child_process.execSync(\"whoami\", {uid: 1002})) + process.getuid()'", "bob\n0\n"),
    ("su bob -c 'js -e \"process.setuid(0)\"' 2>&1 | grep -c -m1 EPERM", "1\n"),
    (
        "su bob -c 'sqlite3 /etc/db \"create table t(x)\"' 2>/dev/null; echo $?; sqlite3 /etc/db 'create table t(x)'; stat -c %U /etc/db",
        "1\nroot\n",
    ),
)
def test_guests(shell, script, output):
    assert shell(script) == output


@pytest.mark.parametrize("script", ["sudo whoami", "su -c whoami", "echo whoami | sudo -s"])
def test_becoming_root_needs_the_policy(runtime, script):
    refused = runtime.session().exec(script)
    assert (refused.stdout, refused.exit_code, refused.denied) == ("", 1, True)
    assert "Policy.sudo" in refused.stderr
    assert runtime.session(policy=Policy(sudo=True)).exec(f"{script}; whoami").stdout == "root\nuser\n"
