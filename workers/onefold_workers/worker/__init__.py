"""A worker: its main process keeps leases and takes in the stream, and its children run jobs."""
