name: starter-role
description: Writes a configuration file, and says when it has changed.
defaults:
  starter_role_config: /etc/starter-role.conf
  starter_role_port: 8080
tasks: [main.yml]
handlers: [main.yml]
