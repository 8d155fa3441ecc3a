"""Generated data to try weipulse on: a local Weibo-like site, posts and access logs."""
