"""Keeping a service running: its signals between replicas, its logs and metrics, backups and checks."""
