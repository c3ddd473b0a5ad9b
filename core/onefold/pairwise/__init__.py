"""What the jobs that compare pairs of records share."""
