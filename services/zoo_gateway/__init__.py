"""The gateway: one request core behind thin protocols."""
