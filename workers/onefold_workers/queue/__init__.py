"""What Redis holds: job records, leases, the live workers, and Celery's messages."""
