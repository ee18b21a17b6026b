"""A small npm registry on the loopback address."""

import base64
import functools
import hashlib
import io
import json
import tarfile
from contextlib import contextmanager
from urllib.parse import unquote

from loopback import serving


def package(identity, files=None, **fields):
    """Unless `files` has its own, index.js exports the package's name and version."""
    name, _, version = identity.rpartition("@")
    return {"name": name, "version": version, **fields}, {"index.js": f"module.exports = '{identity}'", **(files or {})}


def needing(name):
    return {"index.js": f"module.exports = require('{name}')"}


_PLATFORMS = ("darwin", "win32", "aix")
PACKAGES = [
    *(package(f"leaf@{version}") for version in ("1.0.0", "1.1.0", "2.0.0", "2.1.0-beta.1")),
    package("old@1.0.0", needing("leaf"), dependencies={"leaf": "^1.0.0"}),
    package("new@1.0.0", needing("leaf"), dependencies={"leaf": ">= 2 < 3"}),
    package("pinned@1.0.0", needing("leaf"), dependencies={"leaf": "2.1.0-beta.1"}),
    package("plugin@1.0.0", needing("leaf"), peerDependencies={"leaf": "^1"}),
    package("shy@1.0.0", peerDependencies={"leaf": "^1"}, peerDependenciesMeta={"leaf": {"optional": True}}),
    package("ping@1.0.0", dependencies={"pong": "1"}),
    package("pong@1.0.0", dependencies={"ping": "1"}),
    package(
        "@corp/tool@1.0.0", {"cli.js": "#!/usr/bin/env node\r\nconsole.log('tool', process.argv[2])"}, bin="cli.js"
    ),
    package("builds@1.0.0", scripts={"postinstall": "echo $npm_package_name > built"}),
    package("breaks@1.0.0", scripts={"postinstall": "echo litter > file; echo it broke; exit 3"}),
    package("hangs@1.0.0", scripts={"postinstall": "sleep 100"}),
    package("hopeful@1.0.0", optionalDependencies={"breaks": "1", "absent": "1"}),
    package("needy@1.0.0", dependencies={"absent": "1"}),
    *(package(f"part-{system}@1.0.0", os=[system]) for system in _PLATFORMS),
    package("portable@1.0.0", optionalDependencies={f"part-{system}": "1" for system in _PLATFORMS}),
    package("addon@1.0.0", {"binding.gyp": "{}"}),
    package("modern@1.0.0"),
    package("modern@2.0.0", engines={"node": ">=99"}),
    package("typescript@6.0.0"),
    package("typescript@7.0.0"),
    package("climber@1.0.0", {"../../escaped": "x"}),
    package("sly@1.0.0", bin={"../../../sly": "../../../../etc/passwd", "../fine": "index.js"}),
    package("misnamed@1.0.0", dependencies={"../../outside": "1"}),
    package(
        "bundler@1.0.0",
        needing("leaf")
        | {
            "node_modules/leaf/package.json": '{"name": "leaf", "version": "0.1.0"}',
            "node_modules/leaf/index.js": "module.exports = 'own'",
        },
        dependencies={"leaf": "0.1.0"},
        bundleDependencies=["leaf"],
    ),
]


@functools.cache
def _tarball(index):
    manifest, files = PACKAGES[index]
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in (files | {"package.json": json.dumps(manifest)}).items():
            info = tarfile.TarInfo(f"package/{name}")
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def _answer(method, path, headers, body):
    name, _, file = unquote(path[1:]).partition("/-/")
    versions = {}
    for index, (manifest, _) in enumerate(PACKAGES):
        if manifest["name"] == name:
            own = f"{name.rpartition('/')[2]}-{manifest['version']}.tgz"
            if file == own:
                return 200, {}, _tarball(index)
            integrity = f"sha512-{base64.b64encode(hashlib.sha512(_tarball(index)).digest()).decode()}"
            dist = {"tarball": f"http://{headers['Host']}/{name}/-/{own}", "integrity": integrity}
            versions[manifest["version"]] = manifest | {"dist": dist}
    if file or not versions:
        return 404, {}, b"{}"
    tags = {"latest": max(each for each in versions if "-" not in each), "next": max(versions)}
    listing = {"name": name, "dist-tags": tags, "versions": versions}
    return 200, {"Content-Type": "application/json"}, json.dumps(listing).encode()


@contextmanager
def registry():
    """Yields its URL and the requests so far."""
    with serving(_answer) as served:
        yield served
