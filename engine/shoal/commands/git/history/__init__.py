"""Naming, walking and showing commits."""
