"""The science pack."""

import subprocess
import sys
from pathlib import Path

import pytest

from shoal import Limits, Runtime
from shoal.commands.guests.packs import find_packs, how_to_get
from shoal.tool import BashTool

pytestmark = pytest.mark.skipif("science" not in find_packs(None), reason=how_to_get("science"))


@pytest.fixture(scope="module")
def runtime():
    with Runtime(packs=["science"]) as runtime:
        yield runtime


@pytest.fixture
def python(session):
    def run(code):
        result = session.exec("python -", stdin=code.encode(), timeout=120)
        assert result.ok, result.stderr
        return result.stdout.strip()

    return run


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("np.array([100_000]) ** 2", "[10000000000]"),
        ("np.arange(100_000).sum(), np.ones(3, 'i4').cumsum().dtype", "4999950000 int64"),
        ("np.array([3, 1, 2]).argsort() * 2**31", "[2147483648 4294967296          0]"),
        ("np.bincount(np.array([1, 1, 3])), np.repeat([7, 8], np.array([2, 1]))", "[0 2 0 1] [7 7 8]"),
        ("np.arange(5)[np.array([4, -1])], np.take([5, 6], np.array([1]))", "[4 4] [6]"),
        ("np.where([0, 1])[0].dtype, np.unique([1, 1], return_counts=True)[1].dtype", "int64 int64"),
        ("np.random.RandomState(0).randint(10**12), np.random.default_rng(1).integers(100)", "741280623151 47"),
        ("np.strings.slice(np.array(['hello']), None, None, -1)", "['olleh']"),
        ("np.linalg.solve([[2, 0], [0, 4]], [2, 2]), np.fft.rfft([1, 1])", "[1.  0.5] [2.+0.j 0.+0.j]"),
    ],
)
def test_numpy_answers_as_on_linux(python, expression, value):
    assert python(f"import numpy as np; print({expression})") == value


def test_an_index_too_large_for_32_bits_does_not_wrap_round(python):
    code = "import numpy as np\ntry: np.arange(3)[np.array([2**32])]\nexcept IndexError: print('refused')"
    assert python(code) == "refused"


@pytest.mark.parametrize(
    "draw",
    [
        "import numpy as np; print(np.random.rand())",
        "from numpy.random import default_rng; print(default_rng().random())",
        "import pandas as pd; print(pd.Series(range(999)).sample(9).tolist())",
        "import pandas, random; print(random.random())",
    ],
)
def test_unseeded_generators_differ(python, draw):
    assert python(draw) != python(draw)


def test_a_warm_image_shows_nothing_that_was_not_imported(python):
    code = "import sys\nprint('numpy' in sys.modules, 'pandas' in sys.modules)\nif False: import pandas"
    assert python(code) == "False False"


def test_a_script_s_own_module_comes_before_the_pack_s(shell):
    assert shell("echo 'print(1)' > numpy.py; python -c 'import numpy'") == "1\n"


def test_pandas_in_threads_and_processes(python):
    code = """if True:
        import concurrent.futures as futures, io, pandas as pd
        def total(text): return pd.read_csv(io.StringIO(text)).groupby("k")["v"].sum().to_dict()
        for kind in (futures.ThreadPoolExecutor, futures.ProcessPoolExecutor):
            with kind(2) as pool: print(*pool.map(total, ["k,v\\na,3000000000\\na,1", "k,v\\nb,2"]))"""
    assert python(code).splitlines() == ["{'a': 3000000001} {'b': 2}"] * 2


def test_a_group_is_filled_forwards(python):
    code = "import pandas as pd; frame = pd.DataFrame({'k': [1, 2, 1], 'v': [5, 6, None]}).groupby('k')"
    assert (
        python(f"{code}; print(frame.ffill().v.tolist(), frame.v.ffill().tolist())")
        == "[5.0, 6.0, 5.0] [5.0, 6.0, 5.0]"
    )


def test_a_cell_returns_its_figures(session):
    from_show = session.python("import matplotlib.pyplot as plt; plt.plot([1]); plt.show(); figure, _ = plt.subplots()")
    later = (
        session.python("figure"),
        session.python("from PIL import Image; Image.new('L', (2, 2))"),
        session.python("1"),
    )
    assert [[image[:4] for image in cell.images] for cell in (from_show, *later)] == [
        [b"\x89PNG"] * n for n in (2, 1, 1, 0)
    ]


def test_an_array_past_the_limit_is_a_memory_error(runtime):
    with runtime.session(limits=Limits(memory_bytes=256 << 20)) as session:
        result = session.exec("python -c 'import numpy; numpy.ones(50_000_000)'")
    assert "MemoryError" in result.stderr and result.limit == "memory_bytes"


def test_pillow_writes_text_and_survives_a_broken_jpeg(python):
    code = """if True:
        import io
        from PIL import Image, ImageDraw, ImageFont
        image, data = Image.new("L", (90, 40)), io.BytesIO()
        ImageDraw.Draw(image).text((2, 2), "Hé", 255, ImageFont.load_default(30))
        image.save(data, "JPEG")
        print(Image.open(data).getextrema()[1])
        try: Image.open(io.BytesIO(data.getvalue().replace(b"\\xff\\xc4\\0", b"\\xff\\xc4\\1"))).load()
        except OSError: print("refused")"""
    assert python(code).split() == ["255", "refused"]


def test_matplotlib_draws_svg_and_its_exceptions_reach_python(python):
    code = """if True:
        import matplotlib.pyplot as plt, matplotlib.tri as tri
        plt.contourf([[1, 2], [3, 4]]); plt.title("$x^2$"); plt.savefig("a.svg")
        print("</svg>" in open("a.svg").read())
        try: tri.Triangulation([0, 1, 2], [0, 1, 2])
        except RuntimeError as error: print("qhull" in str(error))"""
    assert python(code).split() == ["True", "True"]


def test_pydantic(python):
    code = "from pydantic import TypeAdapter; print(TypeAdapter(list[int]).validate_json('[\"1\", 10000000000]'))"
    assert python(code) == "[1, 10000000000]"


def test_pip_is_satisfied_by_the_pack_in_a_virtual_environment_too(shell):
    script = "pip install -q numpy pandas && python -m venv v && v/bin/pip install -q numpy && v/bin/python -c"
    assert shell(f"{script} 'import numpy; print(numpy.__file__[:13], numpy.ones(2).sum())'") == "/workspace/v/ 2.0\n"


def test_the_model_is_told_only_of_the_packs_that_the_runtime_has():
    for packs in (["science"], []):
        with Runtime(packs=packs) as runtime, BashTool(runtime.session()) as tool:
            assert ("pandas" in tool.description) == bool(packs)


def test_the_example(tmp_path):
    example = Path(__file__).parents[2] / "examples/chart.py"
    output = subprocess.check_output([sys.executable, example, tmp_path / "a.png"], text=True)
    assert "1120.0  1710.25" in output and (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
