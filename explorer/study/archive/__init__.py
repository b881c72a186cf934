"""The saved study: its file format, and the recovery folder."""
