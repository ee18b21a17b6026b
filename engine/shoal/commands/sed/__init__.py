"""sed: a parser, a compiler to Python, and the editor that runs the result."""
