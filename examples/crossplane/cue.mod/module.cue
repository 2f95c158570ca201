module: "example.com/website"
language: version: "v0.12.0"
