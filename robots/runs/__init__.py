"""Runs, soaks and capacity searches, from start to verdict."""
