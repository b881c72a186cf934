"""The user's document: data, models, maps and undo history."""
