cidr: 10.0.0.0/16

zones: 3

tags:
  Tier: critical
