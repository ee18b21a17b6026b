import pytest

from npm_registry import registry
from shoal import Packages, Policy, Runtime


@pytest.fixture(scope="module")
def served():
    with registry() as served:
        yield served


@pytest.fixture(scope="module")
def runtime(served):
    with Runtime(policy=Policy(packages=Packages(npm=[served[0]]))) as runtime:
        yield runtime
