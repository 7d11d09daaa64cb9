"""The service: storage, the desk, the hub, routes, pages and the command line."""
