# Rolls a release out to Debian web servers, two at a time. docs/rolling-out.md explains it.
- name: Web servers
  groups: [web]
  sudo: root
  batch_size: 2
  max_fail_percentage: 0
  tasks:
    - !include tasks/nginx.yml
    - !copy
      name: Upload the release
      src: releases/{{ release }}/
      dest: /srv/shop/{{ release }}
      directory_mode: 0o755
      attributes: { mode: 0o644 }
    - !copy
      name: Say which release this is
      dest: /srv/shop/{{ release }}/health.json
      content: { release: "{{ release }}" }
      attributes: { mode: 0o644 }
    - !block
      tasks:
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
          failed_when: (ne json.release "{{ release }}")
          and: { retry: 5 }
        - !template
          name: Keep the settings that passed
          src: web.conf.hb
          dest: /etc/nginx/healthy.conf
          attributes: { mode: 0o644 }
      rescue:
        - !stat { path: /etc/nginx/healthy.conf, save: healthy }
        - !copy
          name: Go back to the settings that last passed
          dest: /etc/nginx/nginx.conf
          content: |
            include healthy.conf;
          validate: nginx -t -c %s
          with: { condition: healthy.exists }
          and: { notify: reload nginx }
        - !flush_handlers
        - !fail
          msg: "Release {{ release }} did not come up: {{ failed_result.message }}"
  handlers:
    - !include tasks/reload.yml

- name: Load balancers
  groups: [balancers]
  sudo: root
  tasks:
    - !include tasks/nginx.yml
    - !template
      name: List the web servers
      src: balancer.conf.hb
      dest: /etc/nginx/nginx.conf
      validate: nginx -t -c %s
      attributes: { mode: 0o644 }
      and: { notify: reload nginx }
  handlers:
    - !include tasks/reload.yml
  post_tasks:
    - !http
      name: Check the shop through the balancer
      url: http://127.0.0.1/health.json
      and: { retry: 5 }
