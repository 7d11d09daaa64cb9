"""Sessions, the queue, hand-off and transfer: the only place where their state changes."""
