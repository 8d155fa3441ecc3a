"""From the bytes of a log to columns of integers. Text is handled once for each distinct value."""
