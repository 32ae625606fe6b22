"""Load tests with Locust, and the latency objectives that they check."""
