"""The options of the commands. `--help` reads them, so nothing heavy is imported here."""
