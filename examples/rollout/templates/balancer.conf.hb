user www-data;
pid /run/nginx.pid;
events {}
http {
  upstream web {
{{#each groups.web as |name|}}
{{#with (lookup @root.hostvars name)}}
    server {{ jet_default_ipv4.address }}:{{ port }} weight={{ default weight 1 }}; # {{ name }}
{{/with}}
{{/each}}
  }
  server {
    listen 80;
    location / {
      proxy_pass http://web;
      proxy_next_upstream error timeout http_403 http_500 http_502 http_503;
    }
  }
}
