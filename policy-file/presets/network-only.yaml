# Talks to any host. No files and no commands, so there is nothing local to send.
extends: locked

allowNetwork: true
allowedListen: ["127.0.0.1:*", "[::1]:*"]
fetchModules: true
