"""A class for each kind of job."""
