# The replicas' settings under docker compose. config/settings.example.yaml lists the rest.
log_format: json
# Only the proxy can reach a replica, from one of Docker's private networks.
trusted_proxies: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
