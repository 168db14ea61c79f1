"""The limits for pooling a category's rare levels, shared by rankings and rules."""

MAX_UNPOOLED_LEVELS = 20
"""A category with more levels than this in scope has its rare levels pooled into one."""

MIN_LEVEL_ROWS = 5
"""A level with fewer rows than this in scope is rare."""
