"""The command that makes the shipped models."""
