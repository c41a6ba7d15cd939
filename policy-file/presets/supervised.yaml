# Files as in `workspace`. Each command and host is put to the user, and all is logged.
extends: locked

allowedReadPaths: [/]
allowedPaths: [.]
allowedListen: ["127.0.0.1:*", "[::1]:*"]
fetchModules: true
interactive: true
limits:
  timeout: 60s
  maxCommandLength: 1000
audit:
  file: ~/.local/state/gofence/audit.jsonl
  detail: full
