"""Answers remembered: in memory first, then in Redis."""
