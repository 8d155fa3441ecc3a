"""Tables as people keep them: read from, and written to, spreadsheets and text files."""
