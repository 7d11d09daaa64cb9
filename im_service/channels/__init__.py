"""The ways by which shoppers reach the hub."""
