"""What can go wrong around a controller, and the proxy that makes it happen."""
