"""Live metrics for Prometheus: its text format, our series, and the endpoint that it scrapes."""
