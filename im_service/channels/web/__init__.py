"""The web socket, for shoppers and staff."""
