lookup_options:
  tags: { merge: hash }

zones: 2

tags:
  Team: platform
  Environment: "%{facts.environment}"
