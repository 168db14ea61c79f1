"""The HTTP server. The page that it serves comes from a page factory, which the caller supplies."""
