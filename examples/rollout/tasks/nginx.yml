- !apt
  package: [nginx, curl]
  cache_valid_time: 3600
- !sd_service
  service: nginx
  enabled: true
  started: true
