"""Differences between trees, and the ways to show and apply them."""
