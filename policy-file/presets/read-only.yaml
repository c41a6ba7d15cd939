# Reads everything but secrets, and changes nothing. No network.
# Includes commands/read-only.yaml.
extends: locked

allowedReadPaths: [/]
allowedListen: ["127.0.0.1:*", "[::1]:*"]
fetchModules: true
