"""The model for tables of people, in which classes compete for each pair."""
