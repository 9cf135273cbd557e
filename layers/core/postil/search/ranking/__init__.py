"""All that decides which passages answer a question, and in what order."""
