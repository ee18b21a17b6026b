"""An index on the loopback address, and sessions that may install from it."""

import json
from hashlib import sha256

import pytest

from loopback import serving
from shoal import Packages, Policy
from wheels import BACKEND, ELF, LINUX, project, sdist, wheel

FILES = {
    **wheel("lib", "1.0"),
    **wheel("lib", "1.5"),
    **wheel("lib", "2.0"),
    **wheel("lib", "2.1"),
    **wheel("lib", "3.0a1"),
    **wheel("lib", "4.0", "Requires-Python: <3.12"),
    **wheel("app", "1.0", "lib<2", "tool; extra == 'cli'", "absent; os_name == 'nt'", "Provides-Extra: cli"),
    **wheel("app", "2.0", "lib>=2", "tool; extra == 'cli'", "Provides-Extra: cli"),
    **wheel("tool", "1.0", script="tool"),
    **wheel(
        "data", "1.0", files={"data-1.0.data/scripts/run": "#!python\nprint('ran')", "data-1.0.data/data/share/x": "x"}
    ),
    **wheel(
        "quick",
        "1.0",
        files={
            "quick/__init__.py": "try:\n from . import _c\nexcept ImportError:\n V = 'pure'",
            "quick/_c.abi3.so": ELF,
        },
        tag=LINUX,
    ),
    **wheel("heavy", "1.0"),
    **wheel("heavy", "2.0", files={"heavy/__init__.py": "from ._c import x", "heavy/_c.abi3.so": ELF}, tag=LINUX),
    **wheel("user", "1.0"),
    **wheel("user", "1.1"),
    **wheel("user", "1.2", "heavy>=2"),
    **wheel("user", "1.3", "heavy>=2"),
    **wheel("climber", "1.0", files={"../../../evil": ""}),
    **wheel("badscript", "1.0", script="../evil"),
    **wheel("big", "1.0", files={f"big/{number}": bytes(100_000) for number in range(8)}),
    **sdist("source", "1.0", dependencies=["lib==1.0"], requires=["tool"], backend="import tool\n" + BACKEND),
    **sdist("broken", "1.0", backend="raise SystemExit('no luck')"),
}
YANKED = "lib-2.1-py3-none-any.whl"


def answer(method, path, headers, body):
    """Pages are JSON under /json and HTML under /html. Those under /forged give false hashes."""
    _, kind, name, *_ = path.split("/")
    if kind == "files":
        return 200, {}, FILES[name]
    digests = {
        file: sha256(b"" if kind == "forged" else data).hexdigest()
        for file, data in FILES.items()
        if file.startswith(f"{name}-")
    }
    if not digests:
        return 404, {}, b""
    if kind == "json":
        files = [
            {"filename": file, "url": f"/files/{file}", "hashes": {"sha256": digest}, "yanked": file == YANKED}
            for file, digest in digests.items()
        ]
        return 200, {"Content-Type": "application/vnd.pypi.simple.v1+json"}, json.dumps({"files": files}).encode()
    links = [
        f'<a href="../../files/{file}#sha256={digest}"{" data-yanked" * (file == YANKED)}>{file}</a>'
        for file, digest in digests.items()
    ]
    return 200, {"Content-Type": "text/html"}, "\n".join(links).encode()


@pytest.fixture(scope="package")
def index():
    """Its URL, and the requests so far."""
    with serving(answer) as served:
        yield served


@pytest.fixture
def files():
    return FILES


@pytest.fixture
def session(runtime, index):
    """With the index's files in /wheels too, and a project in /workspace/mine."""
    files = {f"/wheels/{name}": data for name, data in FILES.items()}
    files |= {f"mine/{path}": text for path, text in project("mine", dependencies=["lib<2"]).items()}
    with runtime.session(files=files, policy=Policy(packages=Packages([f"{index[0]}/json"]))) as session:
        yield session
