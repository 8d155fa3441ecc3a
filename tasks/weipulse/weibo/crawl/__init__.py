"""The crawl: find a group's members, read what is new, and say what could not be seen."""
