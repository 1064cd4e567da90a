from server.conftest import serve, server

__all__ = ["serve", "server"]
