"""The HTTP service and its page. It checks a request, calls a job or the index, and replies."""
