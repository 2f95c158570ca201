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
      content: { release: !Var release }
      attributes: { mode: 0o644 }
    - !http
      name: Note the release that is live
      url: http://127.0.0.1:{{ port }}/health.json
      failed_when: false
      save: live
    - !block
      tasks:
        - !include { file: tasks/serve.yml, vars: { wanted: "{{ release }}" } }
      rescue:
        - !include
          name: Go back to the release that was live
          file: tasks/serve.yml
          vars: { wanted: "{{ live.json.release }}" }
          with: { condition: isdefined live.json.release }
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
