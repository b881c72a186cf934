"""The parts of the window that tune and judge a clustering."""
