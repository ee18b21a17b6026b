"""How packs are found, chosen and missed."""

import json

import pytest

from shoal import Runtime


@pytest.fixture
def installed(tmp_path, monkeypatch):
    folder = tmp_path / "shoal_packs/toy"
    for path, text in {"site-packages/toy.py": "print('toy')", "lib/data": "datum\n"}.items():
        (folder / path).parent.mkdir(parents=True)
        (folder / path).write_text(text)
    (folder / "pack.json").write_text(json.dumps({"format": 1, "ability": "It has a toy."}))
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize(("packs", "output"), [(None, "toy\ndatum\n"), (["toy"], "toy\ndatum\n"), ([], "")])
def test_a_runtime_has_the_packs_that_it_names(installed, packs, output):
    with Runtime(packs=packs) as runtime:
        assert runtime.session().exec("python -c 'import toy'; cat /usr/lib/toy/data").stdout == output


@pytest.mark.parametrize(("packs", "error"), [(["absent"], ValueError), ("science", TypeError), ([1], TypeError)])
def test_a_wrong_name_is_an_error_at_once(packs, error):
    with pytest.raises(error, match="packs"):
        Runtime(packs=packs)


def test_a_module_of_an_absent_pack_names_the_pack():
    with Runtime(packs=[]) as runtime:
        hints = runtime.session().exec("python -c 'import pandas'").hints
    assert "pip install ./runtimes/packs/science" in hints[0].message
