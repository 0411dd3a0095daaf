"""Who is in which blob, across frames (Miura and Kubo). Knows nothing of skating."""
