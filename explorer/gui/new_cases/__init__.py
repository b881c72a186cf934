"""The New cases tab."""
