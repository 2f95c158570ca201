- name: Web servers
  groups: [web]
  tasks:
    - !directory
      name: The shop's folder
      path: "{{ root }}"
    - !template
      name: Its settings
      src: shop.env.hb
      dest: "{{ root }}/shop.env"
