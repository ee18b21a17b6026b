"""What a model is told about the tool, from what this session can really do."""

from __future__ import annotations

from typing import Any

from shoal.api.session import Session, sandbox_of
from shoal.commands.guests.programs import ABILITIES
from shoal.kernel.limits import UNLIMITED
from shoal.tool.approvals import Gate
from shoal.tool.arguments import schema
from shoal.tool.backend import Backend


def parameters(timeout: float | None, may_leave_sandbox: bool) -> dict[str, Any]:
    most = "" if timeout is None else f" The default, and the most, is {timeout:g}."
    properties: dict[str, dict[str, Any]] = {
        "command": {"type": "string", "description": "The bash script to run."},
        "description": {"type": "string", "description": "A few words on what it does, for the person watching."},
        "timeout": {"type": "number", "description": f"Seconds before it is ended.{most}"},
        "run_in_background": {"type": "boolean", "description": "Return at once with a task id, and let it run on."},
    }
    if may_leave_sandbox:
        properties["unsandboxed"] = {
            "type": "boolean",
            "description": "Run on the real host, with the host's files. Only for what the sandbox cannot do.",
        }
    return schema(properties, "command")


def describe(
    session: Session | None, backend: Backend, gate: Gate, timeout: float | None, background_after: float | None
) -> str:
    place = "in a sandbox" if backend.capabilities.sandboxed else "on the real host, with no sandbox"
    lines = [f"Run a bash script {place}, and get its output and exit code."]
    lines += _of_session(session) if session is not None else ["Each call is a fresh shell."]
    if timeout is not None:
        lines.append(f"A call is ended after {timeout:g} seconds.")
    later = "" if background_after is None else f" A call that takes over {background_after:g} seconds becomes one too."
    lines.append(f"For a long job set run_in_background, and follow the task with the tasks tool.{later}")
    lines.append("Long output is cut to a preview, with the path of a file that holds it.")
    lines.append("Print the path of a PNG, JPEG, GIF or WebP file to see the image.")
    if gate.security == "deny":
        lines.append("Running commands is turned off, so every call will be refused.")
    elif gate.ask == "on-change":
        lines.append("Changes to files are kept only if the user approves them.")
    elif gate.security == "allowlist":
        rest = "Others are refused" if gate.ask == "off" else "Others need approval"
        rules = ", ".join(f"`{rule}`" for rule in gate.allowlist.rules[:40]) or "none"
        lines.append(f"Allowed commands: {rules}. {rest}, as are substitutions and redirections to files.")
    return "\n".join(lines)


def _of_session(session: Session) -> list[str]:
    sandbox = sandbox_of(session)
    kernel, services = sandbox.kernel, sandbox.services
    policy, limits = kernel.policy, kernel.ceilings
    usable = [name for name in kernel.programs if kernel.allows(name)]
    kept = "Files, the current folder, variables and functions last" if sandbox.keep_shell else "Only files last"
    who = kernel.accounts.user_name(sandbox.context.user.uid) + (", with sudo" if policy.sudo else "")
    lines = [f"It starts in {sandbox.context.root}, as {who}. {kept} from one call to the next. There is no terminal."]
    if policy.allow_commands is not None:
        lines.append(f"Besides bash's builtins, the commands are: {', '.join(usable)}.")
    else:
        tools = [name for name in "grep rg sed awk find xargs diff patch tar git make".split() if name in usable]
        compiler = "" if "cc" in services.guests.packs() else ", but no C compiler"
        lines.append(f"It has the GNU tools, with {', '.join(tools)} (`help` lists all){compiler}.")
    if runtimes := [text for name, text in ABILITIES.items() if name in usable]:
        lines.append(f"Runtimes, which share the files: {'; '.join(runtimes)}.")
    kinds = {"pip": "python", "uv": "python", "npm": "npm"}
    if installers := [name for name, kind in kinds.items() if getattr(policy.packages, kind, ()) and name in usable]:
        allow = policy.packages.allow if policy.packages else None
        which = (
            "packages with no native code, or built for wasm" if allow is None else f"only these: {', '.join(allow)}"
        )
        lines.append(f"Installers: {', '.join(installers)}. They can fetch {which}.")
    else:
        lines.append("No package can be fetched, so pip and npm work only with what is here.")
    lines += [pack.manifest["ability"] for pack in services.guests.packs().values()]
    if "cc" in services.guests.packs() and not policy.wasm:
        lines.append("The policy does not let compiled programs run.")
    if services.python_packages:
        lines.append(f"Python also has: {', '.join(services.python_packages)}.")
    for name in (name for name in services.commands if name in usable):
        lines.append(f"`{name}`: {(kernel.programs[name].__doc__ or '').strip().partition(chr(10))[0]}")
    if policy.deny_commands:
        lines.append(f"These are refused: {', '.join(policy.deny_commands)}.")
    for verb, roots in (("read", policy.read_roots), ("written", policy.write_roots)):
        if roots is not None:
            lines.append(f"Files can be {verb} only under: {', '.join(roots) or 'nowhere'}.")
    for host in (view.host for view in kernel.filesystem.mounts.views):
        effect = {"ro": "it is read-only", "rw": "writes reach the real files", "overlay": "writes stay in the sandbox"}
        lines.append(f"{host.target} shows a folder of the host's; {effect[host.mode]}.")
    if policy.network is None or not policy.network.allow:
        lines.append("There is no network beyond localhost, where servers work.")
    else:
        network = policy.network
        methods, urls = ", ".join(network.methods), ", ".join(network.allow)
        lines.append(f"Servers on localhost work. HTTP libraries, curl and wget can send {methods} to: {urls}.")
    sizes = {"memory": limits.memory_bytes, "disk": limits.disk_bytes}
    if stated := [f"{size / (1 << 20):g} MiB of {what}" for what, size in sizes.items() if size < UNLIMITED]:
        lines.append(f"The limits are {' and '.join(stated)}.")
    return lines
