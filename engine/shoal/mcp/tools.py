"""The tools that the server offers. Each is a few lines on top of `BashTool` or the session."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Container, Iterator, Sequence
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from shoal.api.review import Choice, Review, first_cwd
from shoal.api.session import Session, sandbox_of
from shoal.commands import registry
from shoal.errors import ConflictError, ShoalError
from shoal.mcp.workspace import MOST_FORKS, MOST_SNAPSHOTS, ToolCall, Workspace, for_approval
from shoal.policy import analyze
from shoal.policy.catalog import never_writes
from shoal.policy.destructive import findings
from shoal.text.binary import require_text
from shoal.text.codec import encode
from shoal.text.excerpts import excerpt, listing
from shoal.text.globs import MOST_ALTERNATIVES, alternatives
from shoal.text.replacing import replaced
from shoal.tool import ToolResult
from shoal.tool.arguments import schema
from shoal.tool.invocation import Direct
from shoal.tool.results import as_image
from shoal.tool.sandbox import read_file
from shoal.trials.speculation import Speculation, table
from shoal_grammar import parse

Effect = Literal["reads", "names", "destroys"]  # "names" changes no session, but can replace a fork or snapshot
Property = dict[str, Any]
MOST_FILE_BYTES, _MOST_TEXT = 32 << 20, 50_000
_WRITE = '[[ $1 != ?*/* ]] || /usr/bin/mkdir -p -- "${1%/*}" && /usr/bin/cat > "$1"'
_STALE, _EDIT_ATTEMPTS = 75, 8
_SWAP = f'( [[ $(/usr/bin/sha256sum < "$1") == "$2  -" ]] || exit {_STALE}; /usr/bin/cat >| "$1" )'


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]
    effect: Effect
    run: Callable[[ToolCall], ToolResult]


def _of(kind: str, description: str, **more: Any) -> Property:
    return {"type": kind, "description": description, **more}


def _text(description: str) -> Property:
    return _of("string", description)


def _words(description: str) -> Property:
    return _of("array", description, items={"type": "string"})


_PATH = _text("A path in the sandbox.")
_STDIN = _text("Its standard input.")
_TIMEOUT = _of("number", "Seconds before it is ended.")
_SELECTION = {
    "paths": _words("Only these files or folders, from the current folder."),
    "ignored": _of("boolean", "False leaves out what .gitignore names."),
}
_DEFAULT: list[Tool] = []


def _tool(
    name: str, effect: Effect, /, *required: str, **properties: Property
) -> Callable[[Callable[[ToolCall], ToolResult]], Callable[[ToolCall], ToolResult]]:
    """The function's docstring is the tool's description."""

    def register(run: Callable[[ToolCall], ToolResult]) -> Callable[[ToolCall], ToolResult]:
        _DEFAULT.append(Tool(name, " ".join((run.__doc__ or "").split()), schema(properties, *required), effect, run))
        return run

    return register


def _program(
    request: ToolCall, name: str, words: Sequence[str], stdin: str = "", cell: Direct | None = None
) -> ToolResult:
    """The arguments reach the program as they are. The quoted form is only for the guard, the rules and the user."""
    shown = shlex.join([name, *words])
    if sandbox_of(request.session).kernel.policy.destructive == "block":
        for finding in findings(parse(shown)):
            if finding.applies(sandbox_of(request.session).context.cwd):
                raise ShoalError(f"Blocked: {finding.message} [{finding.code}].")
    request.unsaid = stdin and f"Its input:\n{stdin}"
    return request.run(shown, cell or Direct('PATH=/usr/bin:$PATH exec -- "$@"', (name, *words), _encoded(stdin)))


def _encoded(text: str) -> bytes:
    return encode(text)


def _written(result: ToolResult, path: str, data: bytes, done: str) -> ToolResult:
    return result if result.is_error else ToolResult(done, False, {"path": path, "size": len(data)})


@_tool(
    "read_file",
    "reads",
    "path",
    path=_PATH,
    offset=_of("integer", "The first line to give, from 1.", minimum=0),
    limit=_of("integer", "How many lines to give.", minimum=1),
)
def _read_file(request: ToolCall) -> ToolResult:
    """Read a text file, or see an image."""
    path, given = request.arguments["path"], request.arguments
    data = read_file(request.session, path, MOST_FILE_BYTES)
    if image := as_image(path, data):
        return ToolResult(f"{path} is an image.", False, {"path": path, "size": len(data)}, [image])
    require_text(path, data)
    lines, first = data.splitlines(keepends=True), max(given.get("offset", 1), 1) - 1
    whole = b"".join(lines[first : first + given.get("limit", len(lines))]).decode("utf-8", "replace")
    text = whole[:_MOST_TEXT]
    note = (
        f"\n[Cut in line {first + text.count(chr(10)) + 1} of {len(lines)}. Go on with offset.]"
        if text != whole
        else ""
    )
    return ToolResult(text + note, False, {"path": path, "content": text, "lines": len(lines), "truncated": bool(note)})


@_tool("write_file", "destroys", "path", "content", path=_PATH, content=_text("The whole new content."))
def _write_file(request: ToolCall) -> ToolResult:
    """Create or replace a file, making its folders."""
    path, data = request.arguments["path"], _encoded(request.arguments["content"])
    request.unsaid = f"Its input:\n{request.arguments['content']}"
    result = request.run(f"cat > {shlex.quote(path)}", Direct(_WRITE, (path,), data))
    return _written(result, path, data, f"Wrote {len(data)} bytes to {path}.")


@_tool(
    "edit_file",
    "destroys",
    "path",
    "old_string",
    "new_string",
    path=_PATH,
    old_string=_text("The exact text to replace. It must occur once, unless replace_all is set."),
    new_string=_text("What to put in its place."),
    replace_all=_of("boolean", "Replace every occurrence."),
)
def _edit_file(request: ToolCall) -> ToolResult:
    """Replace exact text in a file. The file keeps its own line ends."""
    given = request.arguments
    path, old, new = given["path"], _encoded(given["old_string"]), _encoded(given["new_string"])
    every = given.get("replace_all", False)
    request.unsaid = f"It replaces{' every' if every else ''}:\n{given['old_string']}\nwith:\n{given['new_string']}"
    # Edits queue, so that they do not spoil one another's attempts. A command or a job still can.
    with request.holding(request.workspace.editing[request.session_name]):
        data = read_file(request.session, path, MOST_FILE_BYTES)
        for _ in range(_EDIT_ATTEMPTS):
            edited, count = replaced(path, data, old, new, every=every, most=2 * MOST_FILE_BYTES)
            swap = Direct(_SWAP, (path, sha256(data).hexdigest()), edited)
            try:
                result = request.run(f"cat > {shlex.quote(path)}", swap, atomic=True)
            except ConflictError:
                if read_file(request.session, path, MOST_FILE_BYTES) == edited:
                    raise  # the session has the edit, and it is the host that would not take it
            else:
                if result.details["exit_code"] != _STALE:
                    return _written(result, path, edited, f"Made {count} replacement{'s' * (count > 1)} in {path}.")
            data = read_file(request.session, path, MOST_FILE_BYTES)
    raise ShoalError(f"{path} keeps changing, so it was not edited. Stop what is writing to it, and try again.")


@_tool("glob", "reads", "pattern", pattern=_text("Such as src/**/*.{js,ts}."))
def _glob(request: ToolCall) -> ToolResult:
    """List the paths that match a pattern, in which ** spans folders."""
    pattern = request.arguments["pattern"]
    if len(patterns := alternatives(pattern)) >= MOST_ALTERNATIVES:
        raise ValueError(f"The braces must stand for fewer than {MOST_ALTERNATIVES} patterns.")
    paths = sorted({path for each in {pattern, *patterns} for path in request.session.fs.glob(each)})
    more = [f"[and {len(paths) - 1000} more]"] if len(paths) > 1000 else []
    return ToolResult(
        "\n".join(paths[:1000] + more) or "No path matches.", False, {"paths": paths[:1000], "count": len(paths)}
    )


@_tool(
    "grep",
    "reads",
    pattern=_text("An extended regular expression."),
    path=_text("A file or folder; the current one by default."),
    include=_text("Only files whose names match this, such as *.py."),
    ignore_case=_of("boolean", "Ignore case."),
    args=_words("More options; or, with no pattern, the whole command line of GNU grep."),
)
def _grep(request: ToolCall) -> ToolResult:
    """Search the files' contents, and give each matching line with its path and number."""
    given, words = request.arguments, list(request.arguments.get("args", ()))
    if "pattern" in given:
        filters = [f"--include={given['include']}"] if "include" in given else []
        words = [
            "-rnE",
            "--binary-files=without-nul",
            *["-i"] * given.get("ignore_case", 0),
            *filters,
            *words,
            "-e",
            given["pattern"],
            "--",
        ]
        words += [given["path"]] if "path" in given else []
    elif not words:
        raise ValueError("Give a `pattern`.")
    result = _program(request, "grep", words)
    if result.details["exit_code"] != 1:
        return result
    return ToolResult("No line matches.", False, result.details | {"status": "completed"})


def _code(request: ToolCall, name: str, flag: str) -> ToolResult:
    given = request.arguments
    if "code" not in given and "args" not in given:
        raise ValueError("Give `code`, or a command line in `args`.")
    code = [flag, given["code"]] if "code" in given else []
    return _program(request, name, [*code, *given.get("args", ())], given.get("stdin", ""))


_CODE = {"code": _text("The program."), "args": _words("Its arguments."), "stdin": _STDIN, "timeout": _TIMEOUT}


@_tool(
    "python",
    "destroys",
    **_CODE,
    keep=_of("boolean", "Run it as a notebook's cell, with the variables of earlier calls that had keep."),
    fresh=_of("boolean", "As keep, but forget those variables first."),
)
def _python(request: ToolCall) -> ToolResult:
    """Run Python 3.14 on the sandbox's files, and give what it prints. With keep, its variables last, in forks and
    snapshots too, and it also gives the value of its last line and its matplotlib figures."""
    given = request.arguments
    if not (given.get("keep") or given.get("fresh")):
        return _code(request, "python", "-c")
    if "code" not in given or given.get("args"):
        raise ValueError("With `keep`, give `code` and no `args`.")
    cell = Direct(given["code"], (), _encoded(given.get("stdin", "")), "fresh" if given.get("fresh") else "next")
    return _program(request, "python", ["-c", given["code"]], given.get("stdin", ""), cell)


@_tool("js", "destroys", **_CODE)
def _js(request: ToolCall) -> ToolResult:
    """Run JavaScript, with Node's common modules, on the sandbox's files, and give what it prints."""
    return _code(request, "js", "-e")


@_tool(
    "sql",
    "destroys",
    "query",
    query=_text("SQL statements, or the sqlite3 shell's dot commands."),
    database=_text("The database's path. Without one, nothing lasts to the next call."),
    timeout=_TIMEOUT,
)
def _sql(request: ToolCall) -> ToolResult:
    """Run SQL in SQLite, and give the rows as JSON."""
    database = request.arguments.get("database", ":memory:")
    path = f"./{database}" if database.startswith("-") else database
    return _program(request, "sqlite3", ["-bail", "-json", path], request.arguments["query"] + "\n")


@_tool("analyze", "reads", "command", command=_text("The bash script."))
def _analyze(request: ToolCall) -> ToolResult:
    """Say whether a bash script only reads or may change things, and why, without running it."""
    analysis = analyze(request.arguments["command"], root=first_cwd(request.session))
    return ToolResult(f"{analysis.kind}: {analysis.risk_text}", False, analysis.to_dict())


def _unused(stem: str, number: int, taken: Container[str]) -> str:
    while f"{stem}-{number}" in taken:
        number += 1
    return f"{stem}-{number}"


@_tool("snapshot", "names", name=_text("A name for it; one is made up by default. One of that name is replaced."))
def _snapshot(request: ToolCall) -> ToolResult:
    """Remember the files and the shell's state, for restore and changes. It is instant."""
    snapshots = request.workspace.snapshots
    name = request.arguments.get("name") or _unused("snapshot", len(snapshots) + 1, snapshots)
    if name not in snapshots and len(snapshots) >= MOST_SNAPSHOTS:
        raise ValueError(f"There are {MOST_SNAPSHOTS} snapshots already. Reuse a name.")
    snapshots[name] = request.session.snapshot()
    return ToolResult(f"Saved as {name}.", False, {"name": name})


@_tool("restore", "destroys", "name", name=_text("The snapshot, which may be of any session."))
def _restore(request: ToolCall) -> ToolResult:
    """Go back to a snapshot, ending the running tasks. To keep a fork's work, snapshot it and restore that in main."""
    name = request.arguments["name"]
    snapshot = request.workspace.snapshot(name)
    if request.workspace.guarded:
        undone = for_approval(request.session.changes(snapshot))
        request.confirm("going back to a snapshot, which undoes these changes", undone)
    request.session.restore(snapshot)
    return ToolResult(f"Restored {name}.", False, {"name": name})


@_tool("fork", "names", name=_text("A name for the copy. A fork of that name is replaced."))
def _fork(request: ToolCall) -> ToolResult:
    """Make an instant, independent copy of the session. Pass its name as `session` to any tool to work in it."""
    tools = request.workspace.tools
    name = request.arguments.get("name") or _unused("fork", len(tools), tools)
    if name == "main" or (name not in tools and len(tools) > MOST_FORKS):
        raise ValueError(f"A fork cannot be called main, and there can be {MOST_FORKS} at most. Reuse a name.")
    old = tools.get(name)
    request.workspace.add(name, request.session.fork())
    if old is not None:
        old.close()
    return ToolResult(f"Forked as {name}.", False, {"session": name})


def _selection(request: ToolCall) -> Choice:
    if (paths := request.arguments.get("paths")) is not None and not (paths and all(paths)):
        raise ValueError("`paths` must name files or folders. Leave it out to mean all of them.")
    return Choice(paths, request.arguments.get("ignored", True))


@_tool("changes", "reads", since=_text("A snapshot's name, to compare with that."), **_SELECTION)
def _changes(request: ToolCall) -> ToolResult:
    """List the files that were added, modified and deleted, with the diff. In a mounted folder that is all that the
    host does not have yet, and elsewhere all since the session began."""
    workspace, selection = request.workspace, _selection(request)
    if since := request.arguments.get("since"):
        changes = Review([selection.changes(request.session, workspace.snapshot(since))])
    else:
        changes = selection.review(request.session, workspace.mounts)
    patch = _clipped(changes.patch())
    text = f"{listing(changes.to_dict())}\n\n{patch}" if changes else "No changes."
    return ToolResult(text, False, {**changes.to_dict(), "patch": patch})


def _clipped(patch: str) -> str:
    return excerpt(patch, _MOST_TEXT, _MOST_TEXT)


@_tool(
    "speculate",
    "destroys",
    "candidates",
    candidates=_words("Bash scripts, such as different fixes."),
    check=_text("A bash script, such as the tests, that must then exit 0."),
)
def _speculate(request: ToolCall) -> ToolResult:
    """Try several scripts at once, each in its own fork. The first that passes the check is kept, and the rest leave
    no trace."""
    scripts, check = request.arguments["candidates"], request.arguments.get("check")
    request.confirm("trying these scripts, and keeping the first that passes", "\n\n".join([*scripts, check or ""]))
    speculation = Speculation(sandbox_of(request.session), Session, scripts, check, None, "first", None, None)
    speculation.abandoned = request.cancel
    outcome = speculation.run()
    details, lines = outcome.to_dict(), [table(outcome, scripts)]
    for each, record in zip(outcome.candidates, details["candidates"], strict=True):
        for key, result in (("result", each.result), ("check", each.check)):
            record[key] = result and {"exit_code": result.exit_code, "output": (result.stdout + result.stderr)[-1000:]}
        if not each.passed and not each.cancelled and (last := record["check"] or record["result"]) and last["output"]:
            lines.append(f"Candidate {each.index} ended with:\n{last['output']}")
    details["patch"] = _clipped(outcome.winner.changes.patch()) if outcome.winner else ""
    return ToolResult("\n\n".join([*lines, details["patch"]]), outcome.winner is None, details)


def _apply(request: ToolCall) -> ToolResult:
    session, selection = request.session, _selection(request)
    if request.session_name != "main":
        raise ShoalError("A fork never writes to the host. Snapshot it, and restore that in main first.")
    shown = selection.pending(session) if request.workspace.guarded else None
    if shown:
        request.confirm("writing the changes to the real files", for_approval(shown))
    with request.workspace.traffic.alone(request.cancel):
        written = selection.apply(session, shown)
    details = {"applied": True, **written.to_dict()}
    if not written:
        return ToolResult("There is nothing to write to the host.", False, details)
    return ToolResult(f"The changes are written to the host.\n{listing(written.to_dict())}", False, details)


def _command_tool(name: str, summary: str) -> Tool:
    def run(request: ToolCall) -> ToolResult:
        return _program(request, name, request.arguments.get("args", ()), request.arguments.get("stdin", ""))

    arguments = _words(
        "Its arguments, each passed as it is: no shell expands or splits them. --help lists the options."
    )
    parameters = schema({"args": arguments, "stdin": _STDIN, "timeout": _TIMEOUT})
    return Tool(name, summary, parameters, "reads" if never_writes(name) else "destroys", run)


def offered(workspace: Workspace, every_command: bool, may_apply: bool) -> Iterator[Tool]:
    main = workspace.tool("main")

    def bash(request: ToolCall) -> ToolResult:
        return request.tool.execute(request.arguments, cancel=request.cancel, on_update=request.on_update)

    def tasks(request: ToolCall) -> ToolResult:
        return request.tool.tasks.execute(request.arguments, cancel=request.cancel, on_update=request.on_update)

    usual = [
        Tool("bash", main.description, main.parameters, "destroys", bash),
        Tool("tasks", main.tasks.description, main.tasks.parameters, "destroys", tasks),
        *_DEFAULT,
    ]
    yield from usual
    if may_apply:
        summary = "Write the sandbox's changes to the mounted host folders."
        yield Tool("apply", summary, schema(_SELECTION), "destroys", _apply)
    programs, taken = sandbox_of(workspace.session).kernel.programs, {tool.name for tool in usual} | {"["}
    for name in programs if every_command else ():
        if name not in taken:
            yield _command_tool(name, registry.describe(programs[name]))
