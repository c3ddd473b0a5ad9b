"""Looks single records up in a finished dedupe."""
