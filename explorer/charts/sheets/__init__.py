"""Each table described once, for the screen, the terminal, a spreadsheet and the report."""
