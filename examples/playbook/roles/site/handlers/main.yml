- !shell
  name: Note the reload
  cmd: date >> {{ shell_escape root }}/reloads
  with:
    subscribe: reload
