"""Tables of a script and its output."""

import pytest


def cases(*rows, safe=False):
    """`safe` says that the scripts may run in the host's real bash, which `pytest --replay` then does."""

    def decorate(test):
        ids = [row[0][:70].encode("ascii", "backslashreplace").decode().replace("\0", "") for row in rows]
        test = pytest.mark.parametrize(("script", "output"), rows, ids=ids)(test)
        return pytest.mark.safe(test) if safe else test

    return decorate
