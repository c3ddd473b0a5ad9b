"""Quick look-ups, in an index or a result that is loaded into memory."""
