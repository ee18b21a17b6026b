"""Amendments to the standard library. The last line of each amended module calls `patch` with that module.

A file is named after its module, with `__` for each dot.
"""
