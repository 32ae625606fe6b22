"""The zoo on disk: manifests, versions and atomic publishing."""
