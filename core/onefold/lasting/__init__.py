"""From one run to the next: stable ids, incremental runs and golden records."""
