"""Builds the science pack. It stands on vendor/recipe, which must be on the path."""
