"""SQL, the one source of truth, and the store for attachments."""
