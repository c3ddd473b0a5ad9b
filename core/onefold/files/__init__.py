"""The one layer through which every job reads and writes."""
