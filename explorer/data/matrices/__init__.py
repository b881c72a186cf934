"""A matrix as its file has it, and its checks and repairs."""
