"""The checks of `callboard doctor`. Each returns what it found, or raises a Problem that says what to do."""


class Problem(Exception):
    pass
