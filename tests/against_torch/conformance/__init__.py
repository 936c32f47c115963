"""Runs torch's own operator samples on both libraries and compares the answers."""
