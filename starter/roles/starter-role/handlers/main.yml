- !echo
  msg: "{{ starter_role_config }} has changed."
  with:
    subscribe: starter-role changed
