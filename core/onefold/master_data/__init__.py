"""What is made of clusters: ids that last from run to run, and a record for each entity."""
