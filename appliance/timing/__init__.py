"""Positions to crossings, laps and sets."""
