from tests.engine.sources.servers import http_server, postgresql_url, s3_client

__all__ = ["http_server", "postgresql_url", "s3_client"]
