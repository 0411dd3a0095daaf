"""Frames to identified skaters."""
