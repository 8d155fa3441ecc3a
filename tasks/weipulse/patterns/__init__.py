"""Parallel FP-growth, rules, recommendations and link suggestions."""
