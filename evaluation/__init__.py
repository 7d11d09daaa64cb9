"""Offline measurement of the very pipeline that serves chats."""
