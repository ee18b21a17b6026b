"""The contenders. Each takes the files and gives a function from a script to its stdout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bashkit

from shoal import Runtime

RUNTIME = Runtime()
JUST_BASH = "just-bash@3.6.0"
ENV = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}", "LC_ALL": "C.UTF-8"}
# bashkit's own limits would stop these workloads. shoal's stay at their defaults.
BASHKIT = {
    "profile": bashkit.ExecutionProfile.Interactive,
    "max_commands": 10**9,
    "max_loop_iterations": 10**9,
    "timeout_seconds": 20,
    "cwd": "/workspace",
}


def shoal(files, folder):
    session = RUNTIME.session(files=files)
    return lambda script: session.exec(script).stdout


def new_bashkit(files=None, **options):
    placed = {f"/workspace/{name}": text for name, text in (files or {"keep": ""}).items()}
    return bashkit.Bash(files=placed, **BASHKIT, **options)


def kit(files, folder):
    shell = new_bashkit(files, python=True)
    return lambda script: shell.execute_sync(script).stdout


def program(*argv, cwd=None):
    return subprocess.run(
        argv, cwd=cwd, env=ENV, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True
    ).stdout.decode()


def bash(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    executable = shutil.which("bash")
    return lambda script: program(executable, "-c", script, cwd=folder)


def just_bash(files, folder):
    """In a Node process of its own, so its times include a round trip through a pipe."""
    home = folder.parent / "just-bash"
    if not (home / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", home, JUST_BASH], check=True)
        shutil.copy(Path(__file__).with_name("just_bash.mjs"), home)
    node = subprocess.Popen(["node", home / "just_bash.mjs"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(request):
        print(json.dumps(request), file=node.stdin, flush=True)
        return json.loads(node.stdout.readline() or '""')

    ask({f"/workspace/{name}": text for name, text in files.items()})
    return ask


SHELLS = {"shoal": shoal, "bash": bash, "bashkit": kit, "just-bash": just_bash}


def shells(files, folder):
    has_node = shutil.which("npm") and shutil.which("node")
    return {name: make(files, folder) for name, make in SHELLS.items() if has_node or name != "just-bash"}
