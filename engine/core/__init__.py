"""The lowest layer: errors, columns, notes, caches, threads, memory limits and formatting.

Nothing here imports from the rest of the engine.
"""
