"""Commands that the search for destructive patterns need not look into."""

# Their arguments can be no part of a pattern, and tell nothing of the variables or the working folder.
INERT = frozenset(
    """: [ awk basename break cat continue cut date diff dirname echo exit false grep head jq js ls mkdir printf pwd
    return rev rg sed seq set shift sleep sort sqlite3 tac tail test touch tr true uniq wc""".split()
)
