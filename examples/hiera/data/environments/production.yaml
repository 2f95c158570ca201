cidr: 10.0.0.0/16

zones: ["%{facts.region}a", "%{facts.region}b", "%{facts.region}c"]

tags:
  Tier: critical
