#!/usr/bin/env python
"""The same as the `callboard` command."""

from callboard.cli import main

if __name__ == "__main__":
    main()
