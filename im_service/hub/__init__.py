"""Between the channels and the assistant: events in, durable tasks, responses out."""
