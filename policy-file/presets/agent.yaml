# For an agent that works unattended in a repository: allows what can be undone, and refuses what cannot.
extends: develop

workspace: "@git-root"
allowDotenv: true
allowToolCredentials: true
temp: {lasting: true, allowNewNames: true}

allowUnknownTargets: true
deniedCommands: ["!sed -i", "!dd", "!nohup|setsid|disown|bg"]

deniedOperators: ["!&"]
jobs: {enabled: true, lifetime: 8h, maxLog: 10MB}

# Only the web's ports, so that a production database's is closed.
allowNetwork: false
allowedHosts:
  - "*:80"
  - "*:443"
  - "@proxies"
  - 127.0.0.0/8
  - "::1"
  # This machine's databases, as their clients reach them by default.
  - "unix:/run/postgresql/*"
  - "unix:/tmp/.s.PGSQL.*"
  - "unix:/run/mysqld/*"
# Most dev servers listen on every address unless they are told otherwise.
allowedListen: ["*"]

undo:
  announce: true
  # What ssh, gpg and docker note down as they go.
  skipPaths: [~/.ssh, ~/.gnupg, ~/.docker/buildx]
