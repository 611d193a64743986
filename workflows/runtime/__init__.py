"""Plays runs durably: the journal, leases, sessions and events."""
