"""Routes and the socket: parse, authorise, call one action."""
