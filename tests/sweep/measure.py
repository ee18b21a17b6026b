"""Runs scripts in a child process under caps, and measures what each costs the host.

Times are processor time, so a busy machine changes none of them. Each measure is taken so that one run speaks for any
limits: the deadline could have fallen just after any tick, and `memory_bytes` could have been just what was charged.
"""

import json
import os
import re
import resource
import signal
import sys
import threading
import time
import traceback

from shoal import Limits
from shoal.kernel import Process

MIB = 1 << 20
LIMITS = Limits(timeout=0.3, disk_bytes=48 * MIB, stdout_bytes=MIB, stderr_bytes=MIB)
MOST = {"stall": 0.25, "overrun": 0.5, "growth": 1.0}  # growth is a share of SECURITY.md's bound
_LEAST_MEMORY = 24 * MIB
_MOST_OVERRUN = 1.5  # after which the child is ended
_BUG = re.compile(r"(?m)^shoal: internal error.{0,200}|^\w+: memory exhausted$")


class Gaps:
    """The longest time between two calls of `mark`."""

    def __init__(self):
        self.longest, self.last = 0.0, time.process_time()

    def mark(self):
        now = time.process_time()
        self.longest, self.last = max(self.longest, now - self.last), now


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class Probe:
    """Watches this process, which is the child, from now on."""

    def __init__(self):
        self.memory = _peak()
        self._start(LIMITS.timeout)
        attend = Process.attend

        def attend_by_processor_time(process):
            self.ticks.mark()
            if (now := time.monotonic()) < self.give_up:
                process.call.deadline = now + self.timeout - (self.ticks.last - self.began)
            attend(process)

        Process.attend = attend_by_processor_time
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self):
        while True:
            time.sleep(0.01)
            self.beats.mark()

    def _start(self, timeout):
        self.beats, self.ticks, self.timeout = Gaps(), Gaps(), timeout
        self.began, self.give_up = time.process_time(), time.monotonic() + 4 * timeout

    def measure(self, session, script, timeout):
        signal.alarm(120)
        signal.setitimer(signal.ITIMER_PROF, timeout + _MOST_OVERRUN)
        self._start(timeout)
        with session.fork() as fork:
            result = fork.exec(f"{{ {script}\n}} > /dev/null", timeout=timeout)
        self.beats.mark()
        self.ticks.mark()
        seconds, grown = self.ticks.last - self.began, _peak() - self.memory
        bound = 2 * max(result.usage.peak_memory_bytes, _LEAST_MEMORY) + LIMITS.disk_bytes
        return {
            "stall": round(self.beats.longest, 3),
            "overrun": round(max(self.ticks.longest, seconds - timeout), 3),
            "growth": round(grown / bound, 2),
            "mib": grown // MIB,
            "seconds": round(seconds, 3),
            "status": result.exit_code,
            "limit": result.limit,
            "bug": found[0] if (found := _BUG.search(result.stderr)) else "",
        }


def _serve(session, scripts, timeout, warm_up, pipe):
    # Not RLIMIT_AS: each guest reserves gigabytes of address space that it never touches.
    resource.setrlimit(resource.RLIMIT_DATA, (3072 * MIB, 3072 * MIB))
    if warm_up:
        session.exec(warm_up, timeout=100)
    probe = Probe()
    for script in scripts:
        report = probe.measure(session, script, timeout)
        print(json.dumps(report), file=pipe, flush=True)
        if report["mib"] * MIB > _LEAST_MEMORY:
            return  # the peak never falls, so it would count against the next script


def measure(session, scripts, timeout, warm_up=""):
    """A report on each script. This process must have no other thread, since it forks."""
    done = 0
    while done < len(scripts):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            with open(writer, "w") as pipe:
                try:
                    _serve(session, scripts[done:], timeout, warm_up, pipe)
                except BaseException:
                    print(json.dumps({"bug": traceback.format_exc()[-500:]}), file=pipe)
            os._exit(0)
        os.close(writer)
        with open(reader) as pipe:
            for line in pipe:
                done += 1
                yield json.loads(line)
        if os.WIFSIGNALED(status := os.waitpid(child, 0)[1]) and done < len(scripts):
            done += 1
            yield {"bug": f"ended by {signal.Signals(os.WTERMSIG(status)).name}"}


def faults(report):
    return [name for name, most in MOST.items() if report.get(name, 0) > most] + (["bug"] if report["bug"] else [])
