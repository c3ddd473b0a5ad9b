"""What comes after the first run: decisions, stable ids, golden records and live matching."""
