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
allowedHosts: ["*:80", "*:443", 127.0.0.0/8, "::1", "@proxies"]

undo: {announce: true}
