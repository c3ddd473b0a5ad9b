"""The parts of the align job: reading collections of vectors, learning, and weighing rivals."""
