"""The HTML report: static pages that open from disk."""
