import pytest

from shoal import Policy, Runtime


@pytest.fixture(scope="session")
def runtime():
    try:
        runtime = Runtime(packs=["cc"], policy=Policy(wasm=True))
    except ValueError as absent:
        pytest.skip(str(absent))
    with runtime:
        yield runtime
