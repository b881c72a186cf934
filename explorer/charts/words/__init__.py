"""Data, models and results as sentences, the same in the window, the terminal and the report."""
