"""Limits that clients and servers share."""

MAX_MESSAGE_BYTES = 64 << 20
