"""Give every command and builtin hostile arguments and inputs, and report those that stall or flood the host.

python tests/sweep/run.py --log sweep.jsonl            all of it; run it again to resume
python tests/sweep/run.py --log sweep.jsonl --failed   only what failed last time
python tests/sweep/run.py sort awk                     some commands
"""

import argparse
import gc
import importlib
import json
import os
import pkgutil
import random
import sys
from itertools import groupby

import shapes
from measure import LIMITS, MOST, faults, measure
from plan import FILES, Case, cases

from shoal import Policy, Runtime
from shoal.commands.registry import DECLARATIONS

POLICY = Policy(destructive="allow")


def import_everything():
    """Or each child would, and be charged for it."""
    for package in ("shoal.commands", "shoal.shell", "shoal.text", "shoal.hints", "shoal.policy"):
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
            if ".guests." not in module.name:
                importlib.import_module(module.name)
    importlib.import_module("regex")


def plan_in_child(commands):
    """Planning runs commands, which start threads, and a process that forks must have none."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        with Runtime(policy=POLICY) as runtime, open(writer, "w") as pipe:
            json.dump(list(dict.fromkeys(cases(runtime, commands))), pipe)
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        planned = json.load(pipe)
    os.waitpid(child, 0)
    return [Case(*case) for case in planned]


def sample(planned, count, seed):
    """As many of each command. A new command leaves the choice for the others as it was."""
    for command, group in groupby(planned, lambda case: case.command):
        group = list(group)
        yield from random.Random(f"{seed} {command}").sample(group, min(count, len(group)))


def session_with(runtime, shape):
    session = runtime.session(files={**FILES, "big": shapes.make(shape)}, limits=LIMITS)
    setup = "ln big d/.ignore" if shapes.is_file(shape) else "IFS= read -rd '' x < big; rm big"
    assert session.exec(setup, timeout=60).ok
    return session


def guest_of(case):
    """The command, if it is one that has to be loaded first."""
    module = DECLARATIONS[case.command].module if case.command in DECLARATIONS else ""
    return "gcc" if ".cc." in module else case.command if ".guests." in module else ""


def sweep(planned):
    for shape, group in groupby(sorted(planned, key=lambda case: case.shape), lambda case: case.shape):
        with Runtime(policy=POLICY) as runtime:
            session = session_with(runtime, shape)
            gc.collect()
            timeout = 1.2 if shape.startswith("patient") else LIMITS.timeout
            for guest, batch in groupby(group, guest_of):
                batch = list(batch)
                scripts = [case.script for case in batch]
                yield from zip(batch, measure(session, scripts, timeout, guest and f"{guest} --version"), strict=True)


def summarize(reports):
    failed = {case: report for case, report in reports.items() if faults(report)}
    for case, report in sorted(failed.items()):
        print(f"FAILED {case.script!r} on {case.shape}: {report}")
    for name in MOST:
        for case in sorted(reports, key=lambda case: -reports[case].get(name, 0))[:3]:
            print(f"worst {name}: {reports[case].get(name)} {case.script!r} on {case.shape}")
    commands, seconds = {case.command for case in reports}, sum(each.get("seconds", 0) for each in reports.values())
    print(f"{len(reports)} cases of {len(commands)} commands took {seconds:.0f} s, and {len(failed)} failed")
    return bool(failed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commands", nargs="*", help="`shell` stands for the language itself")
    parser.add_argument("--log", default=os.devnull, help="a file of results, whose cases are not run again")
    parser.add_argument("--failed", action="store_true", help="run the log's failures again, and nothing else")
    parser.add_argument("--shape", default="", help="only the shapes whose name has this in it")
    parser.add_argument("--sample", type=int, help="this many cases of each command")
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()
    import_everything()
    with open(options.log, "a+", buffering=1) as log:
        log.seek(0)
        reports = {Case(*case): report for case, report in map(json.loads, log)}
        if options.failed:
            planned = [case for case in reports if not options.commands or case.command in options.commands]
        else:
            planned = plan_in_child(options.commands)
        planned = [case for case in planned if options.shape in case.shape]
        if options.sample:
            planned = list(sample(planned, options.sample, options.seed))
        due = [case for case in planned if (faults(reports[case]) if options.failed else case not in reports)]
        gc.freeze()  # or each child's collections would walk, and so copy, all of this
        for case, report in sweep(due):
            reports[case] = report
            print(json.dumps([case, report]), file=log)
    return summarize({case: reports[case] for case in planned})


if __name__ == "__main__":
    sys.exit(main())
