"""How a job of any kind is planned and run."""
