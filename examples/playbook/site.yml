# kombustion plan examples/playbook/site.yml --extra-vars '{"root": "/tmp/shop"}', and then apply.
- name: Shop
  groups: [all]
  vars:
    backends: [10.0.0.11, 10.0.0.12]
  roles:
    - role: site
      vars:
        port: 8080
