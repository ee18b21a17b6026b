import pytest


@pytest.fixture
def host(tmp_path):
    (tmp_path / "secret").write_text("SECRET")
    (tmp_path / "root/sub").mkdir(parents=True)
    (tmp_path / "root/a").write_text("a\n")
    (tmp_path / "root/sub/b").write_text("b\n")
    return tmp_path / "root"
