"""What stands in for all pairs of many objects: samples, budgets, and the nearest among a few."""
