"""Connections to models: one module for each protocol, and the embedded model.

A new protocol is a subclass of `HttpProvider`, which handles the key, the connection and retries.
"""
