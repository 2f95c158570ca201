# Cases for the module marker. Each lists the asks that it must make, with the host's answers.
- name: writes a missing file, once
  properties: { path: /etc/motd, text: Hello }
  query:
    - stat: /etc/motd
  need: create
  apply:
    - write: /etc/motd
      content: Hello
  again:
    - stat: /etc/motd
      answer: { type: file }
    - read: /etc/motd
      answer: Hello

- name: replaces other text
  properties: { path: /etc/motd, text: Hello }
  query:
    - stat: /etc/motd
      answer: { type: file }
    - read: /etc/motd
      answer: Goodbye
  need: modify
  fields: [content]
  diff: { path: /etc/motd, before: Goodbye, after: Hello }
  apply:
    - write: /etc/motd
      content: Hello

- name: leaves a file that it cannot read
  properties: { path: /etc/motd, text: Hello }
  query:
    - stat: /etc/motd
      answer: { type: file, mode: 0o600 }
    - read: /etc/motd
      error: Permission denied
  error: Cannot read /etc/motd
