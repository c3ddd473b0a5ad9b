"""The entity index: a dedupe that is kept, and that rows are added to and removed from."""
