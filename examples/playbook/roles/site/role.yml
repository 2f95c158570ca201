name: site
defaults:
  port: 80
tasks: [main.yml]
handlers: [main.yml]
