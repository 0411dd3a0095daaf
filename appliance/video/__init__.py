"""Sources to frames with capture times."""
