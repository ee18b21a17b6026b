"""tsort: order items so that each comes after those it depends on."""

import re
from collections import Counter, deque

from shoal.commands.kit import Failure, Operands, check_operands, command, decode, open_source, warn, write_lines
from shoal.kernel import Process
from shoal.text.pacing import find_all, ordered, paced

_WORD = re.compile(rb"\S+")


def _find_loop(process: Process, successors: dict[bytes, list[bytes]]) -> list[bytes]:
    """Every item that is left has a predecessor, so going backwards must come round."""
    predecessor = {later: item for item, followers in paced(process, successors.items()) for later in followers}
    path: dict[bytes, None] = {}
    item = min(successors)
    while item not in path:
        process.tick()
        path[item], item = None, predecessor[item]
    loop = list(path)[list(path).index(item) :][::-1]
    first = loop.index(min(loop))
    return loop[first:] + loop[:first]


@command("tsort", "Sort pairs of items topologically.", "[FILE]", effect="reads")
def tsort(process: Process, files: Operands) -> int:
    check_operands(files, 0, 1)
    name = files[0] if files else "-"
    words = []
    for block in open_source(process, name).blocks():
        process.reserve(100 * len(block))
        words += find_all(process, _WORD, block)
    if len(words) % 2:
        raise Failure(f"{name}: input contains an odd number of tokens")
    successors: dict[bytes, list[bytes]] = {
        word: [] for word in paced(process, ordered(process, list(set(paced(process, words)))))
    }
    for earlier, later in paced(process, zip(words[::2], words[1::2], strict=True)):
        successors[earlier] += [later] if earlier != later else []
    waiting = Counter(paced(process, (later for followers in successors.values() for later in followers)))
    status = 0
    while successors:
        ready, done = deque(item for item in paced(process, successors) if not waiting[item]), []
        while ready:
            process.tick()
            done.append(ready.popleft())
            for later in reversed(successors.pop(done[-1])):
                process.tick()
                waiting[later] -= 1
                ready += [later] if not waiting[later] else []
        write_lines(process.stdout, done)
        if successors:
            loop, status = _find_loop(process, successors), warn(process, f"{name}: input contains a loop:")
            for item in loop:
                warn(process, decode(item))
            successors[loop[-1]].remove(loop[0])
            waiting[loop[0]] -= 1
    return status
