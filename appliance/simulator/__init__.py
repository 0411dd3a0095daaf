"""Seeded footage with truth, for the demo, tests and training."""
