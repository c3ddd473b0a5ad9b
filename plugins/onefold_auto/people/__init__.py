"""The model for tables of people, in which explanations compete for each pair."""
