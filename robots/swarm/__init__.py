"""Robots on Locust and gevent. Nothing else in the package imports either."""
