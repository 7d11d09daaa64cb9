"""Between the engine and the service: which pipeline a tenant runs, and with what."""
