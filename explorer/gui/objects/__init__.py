"""The objects themselves: their table, their gallery, and one of them in full."""
