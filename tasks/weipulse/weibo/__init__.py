"""Collect Weibo data: the crawler, its sources, and importers of exports."""
