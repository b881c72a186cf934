"""What the program is called."""

NAME, TITLE = "prototype-explorer", "Prototype Explorer"
