"""One model call: its request, its reply, its cost and its retries."""
