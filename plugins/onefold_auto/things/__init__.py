"""Search, features and the model for tables of things, which go by a title or a name."""
