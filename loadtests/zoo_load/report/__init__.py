"""A test's results as figures, as JSON, and as a page with plots."""
