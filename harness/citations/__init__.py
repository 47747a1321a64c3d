"""Whether cited pages say what was quoted from them. Addresses and pages are both untrusted."""
