"""A patch that is cut says where, and by how much."""

from shoal import Mount
from shoal.text.excerpts import excerpt


def patch_of(runtime, script):
    session = runtime.session()
    session.exec(script)
    return session.changes().patch()


def test_a_patch_that_fits_is_whole(runtime):
    patch = patch_of(runtime, "seq 5 > a; touch b /tmp/c; printf '\\0' > d")
    assert excerpt(patch, 100, 1000) == patch


def test_a_large_file_leaves_room_for_a_small_one(runtime):
    text = excerpt(patch_of(runtime, "seq 1000 > 'a b'; echo small > z"), 20, 1000)
    assert text.startswith("# This diff is too long to show whole: it is cut in 1 of its 2 files.\n")
    assert "+13\n# Not shown: 987 more lines (4850 characters) of a b\n" in text
    assert text.endswith("+small\n")


def test_a_long_line_leaves_room_too(runtime):
    text = excerpt(patch_of(runtime, "printf '%09999d\\n' 0 > a; echo small > z"), 20, 200)
    assert ("0\n# Not shown: 1 more line (" in text, text.endswith("+small\n"), len(text) < 500) == (True, True, True)


def test_every_file_is_named_when_there_is_no_room(runtime):
    text = excerpt(patch_of(runtime, "for n in {1..30}; do echo $n > f$n; done"), 10, 1000)
    assert all(f"characters) of f{number}\n" in text for number in range(1, 31))


def test_a_diff_in_comments_is_cut_like_any_other(runtime, tmp_path):
    session = runtime.session(mounts=[Mount(tmp_path, "/data")])
    session.exec("seq 1000 > /data/a; echo small > /data/z; echo own > f")
    text = excerpt(session.changes().patch(), 20, 1000)
    assert "more lines (" in text and "characters) of data/a\n" in text and len(text) < 1000
    assert "# +small\n" in text and "outside /workspace: /data/z\n" in text and text.endswith("\n+own\n")
