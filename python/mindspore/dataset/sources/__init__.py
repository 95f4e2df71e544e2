"""The sources of pipelines."""
