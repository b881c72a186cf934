"""Any table, read once: its cells, its layout, and a role for each column."""
