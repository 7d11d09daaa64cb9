"""Answers written by a chat model: prompts, the fenced context, and the checks on what comes back."""
