"""Knowing that a workflow works: reviews, test sets and figures."""
