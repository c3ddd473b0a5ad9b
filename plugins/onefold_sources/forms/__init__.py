"""Reads search forms from pages, transcriptions and attribute lists, and turns them into terms."""
