- !directory
  name: Make the folders
  path: "{{ root }}/{{ item }}"
  attributes: { mode: 0o755 }
  with:
    items: [config, public]

- !copy
  name: Publish robots.txt
  src: robots.txt
  dest: "{{ root }}/public/robots.txt"

- !template
  name: Configure the proxy
  src: proxy.conf.hb
  dest: "{{ root }}/config/proxy.conf"
  attributes: { mode: 0o640 }
  and:
    notify: reload
