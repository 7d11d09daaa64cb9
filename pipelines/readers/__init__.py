"""Files in, entries out: each format is read into blocks, and blocks become entries."""
