"""Wheels, sdists and projects that tests install."""

import io
import tarfile
import zipfile

ELF = b"\x7fELF" + bytes(20)
LINUX = "cp312-cp312-manylinux2014_x86_64"
# A build backend that needs no other package. It makes a wheel of the package in src/.
BACKEND = """\
import os, tomllib, zipfile
def build(folder, files):
    project = tomllib.load(open("pyproject.toml", "rb"))["project"]
    stem = f"{project['name']}-{project['version']}"
    fields = [f"Name: {project['name']}", f"Version: {project['version']}", *(f"Requires-Dist: {r}" for r in project.get("dependencies", ()))]
    with zipfile.ZipFile(f"{folder}/{stem}-py3-none-any.whl", "w") as wheel:
        for name, text in {**files, f"{stem}.dist-info/METADATA": "\\n".join(fields), f"{stem}.dist-info/WHEEL": ""}.items():
            wheel.writestr(name, text)
    return f"{stem}-py3-none-any.whl"
def build_wheel(folder, settings): return build(folder, {name: open(f"src/{name}").read() for name in os.listdir("src")})
def build_editable(folder, settings): return build(folder, {"project.pth": os.path.abspath("src")})
"""


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files):
    """A `str` is the target of a symbolic link."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def wheel(name, version, *fields, files=None, script=None, tag="py3-none-any"):
    """Its file's name and content, as one item of a dict. A field with no colon is a requirement."""
    info = f"{name}-{version}.dist-info"
    lines = [
        f"Name: {name}",
        f"Version: {version}",
        *(each if ": " in each else f"Requires-Dist: {each}" for each in fields),
    ]
    members = {f"{name}/__init__.py": f"V = {version!r}\ndef main(): print({name!r}, V)\n", **(files or {})}
    members |= {f"{info}/METADATA": "\n".join(["Metadata-Version: 2.1", *lines, ""]), f"{info}/RECORD": ""}
    members[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
    if script:
        members[f"{info}/entry_points.txt"] = f"[console_scripts]\n{script} = {name}:main\n"
    return {f"{name}-{version}-{tag}.whl": zipped(members)}


def project(name, version="1.0", dependencies=(), requires=(), backend=BACKEND):
    return {
        "pyproject.toml": f'[project]\nname = "{name}"\nversion = "{version}"\ndependencies = {list(dependencies)}\n'
        f'[build-system]\nrequires = {list(requires)}\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": backend,
        f"src/{name}.py": f"V = {version!r}\n",
    }


def sdist(name, version, **options):
    files = project(name, version, **options)
    return {
        f"{name}-{version}.tar.gz": tarred({f"{name}-{version}/{path}": text.encode() for path, text in files.items()})
    }
