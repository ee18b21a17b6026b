"""Runs a packed project's own tests in the sandbox, a file at a time: python tests/packs/upstream.py numpy/linalg ...

pytest and Hypothesis come from the host's index. A test that crashes the guest counts as failed, and the rest go on.
"""

import shlex
import sys
from collections import Counter

from shoal import Limits, Packages, Policy, Runtime

SITE = "/usr/lib/python3.14/site-packages"
PLUGIN = """
import os, pathlib
done = {line.split("\\t")[0] for line in pathlib.Path("/tmp/log").read_text().split("\\n")}
log = open("/tmp/log", "a", buffering=1)
def named(nodeid): return repr(nodeid)[1:-1]
def pytest_collection_modifyitems(items): items[:] = [item for item in items if named(item.nodeid) not in done]
def pytest_runtest_logstart(nodeid): print(named(nodeid), "crashed", sep="\\t", file=log)
def record(report):
    why = getattr(getattr(report.longrepr, "reprcrash", None), "message", None) or str(report.longrepr)[-300:]
    print(named(report.nodeid), report.outcome, repr(why[:300]) if report.failed else "", sep="\\t", file=log)
def pytest_collectreport(report): report.failed and record(report)
def pytest_runtest_logreport(report): (report.when == "call" or not report.passed) and record(report)
"""
OPTIONS = "-q -p record -p no:cacheprovider --tb=line --assert=plain -m 'not slow and not network'"


def outcomes(session, file):
    options = OPTIONS + (" --no-strict-data-files" if "/pandas/" in file else "")  # Its releases hold no data files.
    with session.fork() as fork:
        fork.fs.write("/tmp/log", "")
        while True:
            before = fork.fs.read_text("/tmp/log")
            result = fork.exec(f"python -m pytest {options} {shlex.quote(file)} > /dev/null")
            log = fork.fs.read_text("/tmp/log")
            if result.exit_code in (0, 1, 2, 5) and result.limit is None:
                break
            if log == before:
                return {file: ["failed", result.stderr[-300:]]}
            if log.endswith("\tcrashed\n"):
                fork.fs.write("/tmp/log", f"{log[:-1]}\t{result.stderr[-200:]!r}\n")
    return {f"{file} {name}": rest for name, *rest in (line.split("\t") for line in log.split("\n")[:-1])}


def main(folders):
    limits = Limits(timeout=900, memory_bytes=3 << 30, disk_bytes=2 << 30)
    with Runtime(packs=["science"], limits=limits, policy=Policy(packages=Packages.of_host())) as runtime:
        session = runtime.session(files={"record.py": PLUGIN})
        installed = session.exec("pip install -q 'pytest<9.1' hypothesis")
        assert installed.ok, installed.stderr
        for folder in folders:
            counts = Counter()
            for file in sorted(session.exec(f"find {SITE}/{shlex.quote(folder)} -name 'test_*.py'").stdout.split()):
                for name, (outcome, *why) in outcomes(session, file).items():
                    counts[outcome] += 1
                    if outcome in ("failed", "crashed"):
                        print(outcome, name.removeprefix(SITE), *why, flush=True)
                print(file, dict(counts), file=sys.stderr)
            share = counts["passed"] / (counts.total() - counts["skipped"])
            print(f"{folder}: {share:.2%} passed: {dict(counts)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
