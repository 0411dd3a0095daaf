"""HTTP and the tablet app."""
