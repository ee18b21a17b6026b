"""Whether a wheel can do without its native files."""

from types import SimpleNamespace

import pytest

from shoal.commands.packages.python.native import native_files, needed_file
from shoal.commands.packages.unpacking import Member
from wheels import ELF

PROCESS = SimpleNamespace(tick=lambda: None, afford=lambda size: None)
TRIED = "try:\n    from .{} import x\nexcept ImportError:\n    {}\n"


@pytest.mark.parametrize(
    ("sources", "native", "is_needed"),
    [
        ({"p/__init__.py": "from ._c import x"}, "p/_c.abi3.so", True),
        ({"p/__init__.py": "from . import (\n a,\n _c,\n)"}, "p/_c.abi3.so", True),
        ({"p/__init__.py": "import p.a", "p/a.py": "from p import _c"}, "p/_c.abi3.so", True),
        ({"p/__init__.py": TRIED.format("_c", "raise RuntimeError('broken')")}, "p/_c.abi3.so", True),
        ({"p/__init__.py": "if sys.platform == 'linux':\n    from . import _c"}, "p/_c.abi3.so", True),
        ({"p/__init__.py": ""}, "p/public.abi3.so", True),
        ({}, "_whole.abi3.so", True),
        ({"p/__init__.py": ""}, "p-1.data/scripts/p", True),
        ({"p/__init__.py": ""}, "p/libp.so", True),
        ({"p/__init__.py": TRIED.format("_c", "x = None")}, "p/_c.abi3.so", False),
        ({"p/__init__.py": TRIED.format("a", "pass"), "p/a.py": "from .fast import x"}, "p/fast.abi3.so", False),
        ({"p/__init__.py": "def f():\n    from . import _c"}, "p/_c.abi3.so", True),
        ({"p/__init__.py": "def f():\n try:\n  from . import _c\n except ImportError:\n  pass"}, "p/_c.abi3.so", False),
        ({"p/__init__.py": '"""\nfrom . import _c\n"""'}, "p/_c.abi3.so", False),
        ({"p/__init__.py": "from . import a", "p/a.py": ""}, "p/a.cpython-312-x86_64-linux-gnu.so", False),
    ],
)
def test_needed_file(sources, native, is_needed):
    members = {path: Member(text.encode()) for path, text in sources.items()} | {native: Member(ELF)}
    assert needed_file(PROCESS, members, native_files(members)) == (native if is_needed else None)
