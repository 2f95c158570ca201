upstream shop {
{{#each (sort backends)}}
  server {{ this }}:{{ @root.port }};
{{/each}}
}
