"""`python -m shoal`."""

from shoal.cli import program

program()
