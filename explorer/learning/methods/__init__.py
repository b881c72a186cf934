"""The methods that a study can train, a file each."""
