"""What leaves the window: figures, tables, the report and Python lines."""
