"""The model for rows that no name identifies, such as payments or addresses: only copies match."""
