"""The entry point of `bin/pip`, under each name that pip has given it."""

from pip import main

cli = main
