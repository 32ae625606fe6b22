"""A zoo in an S3 bucket. Imported only when one is opened."""
