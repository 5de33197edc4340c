"""The stored model's format, apart from the code that is slow to import."""

# Raise it with any change to the model's fields, terms, keys or evidence. Projects then retrain.
VERSION = 5
COLUMN = "column:"  # in the model's input, begins the name of one of the files' other columns
MAX_TEXT_CHARACTERS = 1000  # of a field; the rest is not read
