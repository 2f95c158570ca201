- !template
  name: Configure starter-role
  src: config.hb
  dest: "{{ starter_role_config }}"
  and:
    notify: starter-role changed
