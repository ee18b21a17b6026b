"""awk, compiled to Python: lexer, parser, resolver, then code generation onto the machine's functions."""
