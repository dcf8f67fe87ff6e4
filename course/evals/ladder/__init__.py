"""The ladder: generated tasks, a simulated traveller, and the programs that are measured on them."""
