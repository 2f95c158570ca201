port = {{ starter_role_port }}
