"""Hints for what is not installed: the command that installs it, or what the host must allow first."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

from shoal.commands.guests.packs import KNOWN_MODULES, how_to_get
from shoal.hints.evidence import Hint, Scene

ALLOW_INSTALL = "Policy(packages=Packages.of_host())"
# Commands that are most often a distribution of the same name.
PYTHON_TOOLS = frozenset("pytest black flake8 isort pylint coverage mypy flask tox nox mkdocs yamllint twine".split())
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "jwt": "pyjwt",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_NATIVE = "needs native code, and has no wheel for WebAssembly. Use a package without any, or the standard library."


def package_hints(scene: Scene) -> Iterator[Hint]:
    notes = dict(reversed(scene.evidence.notes))
    if "denied-install" in notes:
        yield _missing(f"Only the session's own files can be installed from, unless the host sets {ALLOW_INSTALL}.")
    if "denied-package" in notes:
        yield _missing(f"Go without {notes['denied-package']}, or have the host add it to Packages.allow.")
    if "needs-native" in notes:
        name = notes["needs-native"]
        yield _missing(_of_pack(name) if name.lower() in KNOWN_MODULES else f"{name} {_NATIVE}")
    for name, dot in dict.fromkeys(re.findall(r"No module named '?(\w+)(\.?)", scene.stderr)):
        yield _missing(_of_module(scene, name, bool(dot)))
    for path in dict.fromkeys(re.findall(r"Cannot find (?:module|package) '([^./'][^']*+)'", scene.stderr)):
        name = "/".join(path.split("/")[: 2 if path.startswith("@") else 1])
        yield _missing(f"js has no module {path}. {remedy(scene, 'npm', name)}")


def remedy(scene: Scene, kind: str, name: str) -> str:
    command = f"`{'pip' if kind == 'python' else 'npm'} install {name}`"
    if getattr(scene.evidence.kernel.policy.packages, kind, ()):
        return f"Run {command}."
    return f"Go without it, or have the host allow {command}, with {ALLOW_INSTALL}."


def _missing(message: str) -> Hint:
    return Hint("missing-package", message)


def _of_pack(name: str) -> str:
    pack = KNOWN_MODULES.get(name) or KNOWN_MODULES[name.lower()]
    return f"Go without {name}: to have it here, {how_to_get(pack)}."


def _of_module(scene: Scene, name: str, is_below: bool) -> str:
    if name in sys.stdlib_module_names:
        return f"This Python lacks that part of the standard library ({name}), and it cannot be installed."
    if is_below:
        return f"The {name} that is installed has no such module. It may be a native extension, or of another version."
    for folder in ("src", "lib", "."):
        if _has_module(scene, folder, name):
            return f"Python does not look where {name} is. Set PYTHONPATH={folder}."
    for top in (".venv", "venv"):
        if any(
            _has_module(scene, f"{top}/lib/{each}/site-packages", name) for each in scene.names_in(f"{top}/lib")[:4]
        ):
            return f"{name} is in the environment {top}, which is not active. Run `source {top}/bin/activate`."
    if name in KNOWN_MODULES and KNOWN_MODULES[name] not in scene.evidence.kernel.services.guests.packs():
        return _of_pack(name)
    return f"Python has no module {name} here. {remedy(scene, 'python', _DISTRIBUTIONS.get(name, name))}"


def _has_module(scene: Scene, folder: str, name: str) -> bool:
    return scene.files.exists(f"{folder}/{name}.py") or scene.files.exists(f"{folder}/{name}/__init__.py")
