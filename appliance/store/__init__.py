"""SQLite and exports."""
