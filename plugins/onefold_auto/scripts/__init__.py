"""Lets values in other scripts meet their Latin spellings."""
