user www-data;
pid /run/nginx.pid;
worker_processes auto;
events {}
http {
  include mime.types;
  server {
    listen {{ port }};
    root /srv/shop/{{ release }};
  }
}
