"""Regular expressions in the dialects of grep, sed, awk, find and rg, matched under the process's deadline.

found = compile_pattern("a(b+)", "extended").search(process, text)
"""

from shoal.commands.patterns.pattern import Pattern, compile_pattern, is_small
from shoal.commands.patterns.replace import Replacer
from shoal.commands.patterns.syntax import PatternError

__all__ = ["Pattern", "PatternError", "Replacer", "compile_pattern", "is_small"]
