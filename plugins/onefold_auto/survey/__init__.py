"""Decides what a row stands for, and which fields say which one it is."""
