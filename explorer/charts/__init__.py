"""Each plot described once, as frozen data that the window and the exports both draw."""
