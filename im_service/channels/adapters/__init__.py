"""One file for each kind of channel. Any `Adapter` in here is found by itself."""
