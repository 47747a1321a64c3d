"""Checks that cited pages say what was quoted from them. Addresses and pages are untrusted."""
