"""The policy's roots go by the file that is really reached."""

import pytest

from shoal import Mount, Policy


@pytest.mark.parametrize(
    "script",
    [
        "ln -L /dev/stdin h < /data/f",
        "exec 5< /data/f; ln -L /dev/fd/5 h",
        "ln -L /proc/self/fd/0 h < /data/f",
        "cp -l /dev/stdin h < /data/f",
        "chmod 0 /dev/stdin < /data/f",
        "{ echo x > /dev/stdin; } < /data/f",
        "truncate -s 0 /dev/fd/0 < /data/f",
    ],
)
def test_a_descriptor_is_no_way_round(runtime, tmp_path, script):
    (tmp_path / "f").write_text("protected")
    before = (tmp_path / "f").stat().st_mode
    session = runtime.session(mounts=[Mount(tmp_path, "/data", "rw")], policy=Policy(write_roots=["/workspace"]))
    result = session.exec(script)
    session.exec("echo overwritten > h")
    assert (result.exit_code, result.denied) == (1, True)
    assert ((tmp_path / "f").read_text(), (tmp_path / "f").stat().st_mode) == ("protected", before)


def test_asking_for_access_gives_the_policys_answer(runtime):
    policy = Policy(read_roots=["/workspace"], write_roots=["/workspace/out", "/tmp"])
    session = runtime.session(files={"in": "", "out/f": "", "/tmp/f": ""}, policy=policy)
    script = "for f in in out/f /tmp/f /dev/null; do test -r $f; printf $?; test -w $f; printf '%s ' $?; done"
    result = session.exec(script + "; python -c 'import os; print(os.access(\"in\", os.W_OK))'")
    assert (result.stdout, result.denied) == ("01 00 10 00 False\n", False)
