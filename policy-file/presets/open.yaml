# Allows everything: no guards, limits, confinement, undo or scratch folder. Includes undo.yaml.
# Extend it to start from nothing denied; with `confinement: auto`, your rules also bind running commands.

allowedPaths: [/]
allowedCommands: ["*"]
allowSignals: true
allowNetwork: true
allowedHosts: ["unix:*"]
allowedListen: ["*", "unix:*"]
fetchModules: true
confinement: "off"
undo: {mode: "off"}
limits:
  timeout: none
  maxOutput: none
  maxProcesses: none
  maxMemory: none
  maxCommandLength: none
