"""Reference files, read as one kind of table and written from it."""
