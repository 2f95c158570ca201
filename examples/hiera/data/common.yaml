lookup_options:
  tags: { merge: hash }

zones: ["%{facts.region}a", "%{facts.region}b"]

tags:
  Team: platform
  Environment: "%{facts.environment}"
