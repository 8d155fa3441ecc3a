"""Import other crawlers' exports, and any table of users and times."""
