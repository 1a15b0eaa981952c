"""Suites often keep their comparisons in a file of their own."""


def require_all(values):
    assert values.all()
