# Files as in `workspace`. Each host, and each command but undo's two, is put to the user. All is logged.
extends: locked

allowedReadPaths: [/]
allowedPaths: [.]
allowedCommands: [gofence undo|history]
allowedListen: ["127.0.0.1:*", "[::1]:*"]
fetchModules: true
interactive: true
limits:
  timeout: 60s
  maxCommandLength: 1000
audit:
  file: ~/.local/state/gofence/audit.jsonl
  detail: full
