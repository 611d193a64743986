"""Backups: one file that restores to either kind of database."""
