"""Graphs and their rules, with no Django, Celery or Redis."""
