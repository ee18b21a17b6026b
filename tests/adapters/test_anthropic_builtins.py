"""Claude's own bash and text editor."""

import asyncio
import json

import pytest

from pictures import png
from scripted_models import example, scripted, validated
from shoal.adapters.anthropic import builtin_bash, builtin_text_editor
from shoal.tool import BashTool


def text(answer):
    return ("error: " if answer["is_error"] else "") + answer["content"][0]["text"]


def test_a_round():
    from anthropic import Anthropic
    from anthropic.types import ToolBash20250124Param, ToolTextEditor20250728Param

    edit = {"command": "str_replace", "path": "/workspace/add.py", "old_str": "-", "new_str": "+"}
    calls = {"str_replace_based_edit_tool": edit, "bash": {"command": "python -c 'import add; print(add.add(40, 2))'"}}
    contents = [[{"type": "tool_use", "id": name, "name": name, "input": given} for name, given in calls.items()], []]
    with scripted(*({"id": "m", "type": "message", "role": "assistant", "content": each} for each in contents)) as (
        url,
        requests,
    ):
        patch = example("anthropic_builtin_tools")("Fix it.", "scripted", Anthropic(base_url=url, api_key="none"))
    sent = json.loads(requests[1][3])
    validated(tuple[ToolBash20250124Param, ToolTextEditor20250728Param], sent["tools"])
    assert ("+    return a + b" in patch, text(sent["messages"][-1]["content"][1])) == (True, "42\n")


def test_a_restart_takes_back_only_the_shell(runtime):
    with BashTool(runtime.session(env={"A": "first"}), security="full") as bash:
        tool = builtin_bash(bash)
        tool.call(
            {
                "id": "1",
                "input": {"command": "touch f; cd /tmp; readonly A=later; ls() { :; }; sleep 50 &> /dev/null &"},
            }
        )
        bash.session.python("kept = 1")
        assert "restarted" in text(asyncio.run(tool.acall({"id": "2", "input": {"restart": True}})))
        look = {"command": "echo $A; ls; pgrep sleep || echo ended", "restart": False}
        assert text(tool.call({"id": "3", "input": look})) == "first\nf\nended\n"
        assert bash.session.python("kept").value == "1"
        assert "`command` is required" in text(tool.call({"id": "4", "input": {}}))


@pytest.mark.parametrize(
    ("before", "given", "after"),
    [
        ("a\r\nb\r\n", {"command": "str_replace", "old_str": "a\nb", "new_str": "$1\n\\n"}, "$1\r\n\\n\r\n"),
        ("a b", {"command": "str_replace", "old_str": "a "}, "b"),
        ("a\nb", {"command": "insert", "insert_line": 0, "insert_text": "x"}, "x\na\nb"),
        ("a\nb", {"command": "insert", "insert_line": 2, "insert_text": "x\n"}, "a\nb\nx\n"),
        ("a\r\nb\r\n", {"command": "insert", "insert_line": 1, "insert_text": "x\ny\n"}, "a\r\nx\r\ny\r\nb\r\n"),
        ("a", {"command": "create", "file_text": ""}, ""),
    ],
)
def test_edits(session, before, given, after):
    session.fs.write("f", before, mode=0o755)
    assert not builtin_text_editor(session).call({"id": "1", "input": {"path": "f", **given}})["is_error"]
    assert (session.fs.read_text("f"), session.fs.stat("f").st_mode & 0o777) == (after, 0o755)


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ({"path": "f"}, "     1\ta\n     2\tb\fc\n     3\ta"),
        ({"path": "f", "view_range": [3, -1]}, "     3\ta"),
        ({"path": "f", "view_range": [1, 1]}, "     1\ta\n"),
        (
            {"path": "f", "view_range": [3, 2]},
            "error: `view_range` is a first line and a last one, or -1 for the end. f has 3.",
        ),
        ({"path": "/workspace/d"}, "/workspace/d/e\n/workspace/d/e/g"),
        ({"path": "long"}, f"     1\t{'x' * 43}\n[Cut here. The file has 1 lines. Use view_range.]"),
        ({"path": "p.png"}, "p.png is an image."),
        ({"path": "none"}, "error: none: No such file or directory"),
        (
            {"path": "f", "command": "str_replace", "old_str": "a"},
            "error: old_str is in f 2 times. Add context, so that it matches once.",
        ),
        ({"path": "f", "command": "insert", "insert_line": 1}, "error: insert needs `insert_text`."),
        (
            {"path": "f", "command": "insert", "insert_line": 4, "insert_text": ""},
            "error: `insert_line` must be from 0 to 3, the number of lines in f.",
        ),
        ({"path": "/etc/passwd", "command": "create", "file_text": ""}, "error: /etc/passwd: Permission denied"),
    ],
)
def test_what_changes_nothing(runtime, given, answer):
    files = {"f": "a\nb\fc\na", "d/e/g/h": "", "d/.hidden/i": "", "long": "x" * 99, "p.png": png()}
    with runtime.session(files=files) as session:
        editor = builtin_text_editor(session, max_characters=50)
        assert (text(editor.call({"id": "1", "input": {"command": "view", **given}})), bool(session.changes())) == (
            answer,
            False,
        )


def test_edits_that_are_sent_at_once_are_all_made(session):
    session.fs.write("f", "a b c d")
    editor = builtin_text_editor(session)

    async def edit_all():
        edits = [{"command": "str_replace", "path": "f", "old_str": old, "new_str": old.upper()} for old in "abcd"]
        await asyncio.gather(*(editor.acall({"id": "1", "input": edit}) for edit in edits))

    asyncio.run(edit_all())
    assert session.fs.read_text("f") == "A B C D"
