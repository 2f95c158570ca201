- !template
  name: Point nginx at the release
  src: web.conf.hb
  dest: /etc/nginx/nginx.conf
  validate: nginx -t -c %s
  attributes: { mode: 0o644 }
  and: { notify: reload nginx }
- !flush_handlers
- !http
  name: Health check
  url: http://127.0.0.1:{{ port }}/health.json
  failed_when: (ne json.release wanted)
  and: { retry: 5 }
