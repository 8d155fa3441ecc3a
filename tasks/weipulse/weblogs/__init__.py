"""From access logs to sessions, paths and transactions."""
