"""Graphs, and running them."""
