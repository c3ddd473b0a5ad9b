"""From tables to `Records`: what each column is, its normalised values, and a fixed order."""
