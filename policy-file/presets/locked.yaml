# Computation only: no files, commands, network or module downloads.
# The other presets but `open` build on this one, as does a policy without `extends`.
# Includes guards.yaml, commands/blocklist.yaml and undo.yaml.

# Where the `main` that CPE generates writes its result.
allowedPaths: [$TMPDIR/cpe-*]
fetchModules: false
limits:
  timeout: 30s
  maxOutput: 10MB
  maxProcesses: 50
  maxMemory: none
  maxCommandLength: 100000
undo:
  mode: auto
  keep: 7d
  maxSize: 2GB
  maxFileSize: 256MB
