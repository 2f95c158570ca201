- !sd_service
  name: Reload nginx
  service: nginx
  reload: true
  with: { subscribe: reload nginx }
