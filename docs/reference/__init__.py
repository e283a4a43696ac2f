"""Writes docs/operations.md and its pictures; `make docs` runs it."""
