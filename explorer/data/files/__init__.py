"""A user's file as bytes, lines, cells or sheets, whatever it holds."""
