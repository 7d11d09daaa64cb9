"""The event log, analytics and feedback."""
