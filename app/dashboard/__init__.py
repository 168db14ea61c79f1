"""The per-session framework that features run in, and the analyses that they share."""
