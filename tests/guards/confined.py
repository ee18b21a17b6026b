"""Run the script on stdin under small limits and the timeout given, in a capped process, and report what it cost."""

import json
import resource
import sys
import threading
import time

from shoal import Limits, Policy, Runtime

MIB = 1 << 20
LIMITS = Limits(
    memory_bytes=48 * MIB,
    disk_bytes=16 * MIB,
    file_bytes=8 * MIB,
    processes=32,
    stdout_bytes=MIB,
    stderr_bytes=MIB,
)
WARM_UP = {"python": "python -c 1", "js": "js -e 1", "sqlite3": "sqlite3 :memory: ''", "jq": "jq -n 1"}


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    # Not RLIMIT_AS: each guest reserves gigabytes of address space that it never touches.
    resource.setrlimit(resource.RLIMIT_DATA, (2048 * MIB, 2048 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    script = sys.stdin.read()
    with Runtime(policy=Policy(destructive="allow")) as runtime:
        runtime.session().exec(
            "; ".join(["echo a | grep -E 'a+|b' > f", *(text for name, text in WARM_UP.items() if name in script)])
        )
        session = runtime.session(limits=LIMITS)
        memory, clock, cpu = peak(), time.monotonic(), time.process_time()
        result = session.exec(script, timeout=(timeout := float(sys.argv[1])))
        # On a busy machine the lesser of the two is the time that the script itself took.
        seconds = min(time.monotonic() - clock, time.process_time() - cpu + timeout)
        report = {
            "seconds": seconds,
            "processor_seconds": time.process_time() - cpu,
            "limit": result.limit,
            "grown": peak() - memory,
            "status": result.exit_code,
            "stderr": result.stderr[-2000:],
        }
        report["after"] = session.exec("echo ok").stdout
    print(json.dumps({**report, "threads": threading.active_count() - 1}))
