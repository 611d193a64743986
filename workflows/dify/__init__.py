"""Turns an app that was exported from Dify into a bundle, on Callboard's own kinds. It needs no database."""
