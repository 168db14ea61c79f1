"""What a server stores and shares between sessions: tables, uploads, downloads, views and links."""
