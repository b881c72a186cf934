"""Learning from objects that come in patches, in memory that does not grow with their number."""
