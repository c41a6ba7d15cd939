# Shared by the team.
extends: open
confinement: auto
allowedPaths: ["!*", ., ~/reports, $TMPDIR/job-*]
allowedReadPaths: /
deniedPaths:
  - {match: "*.pem", reason: it is a key, hint: Ask the user.}
  - ./fixtures
  - "!./fixtures/public"
deniedCommands: [make deploy, "find:-delete", "@rm-root"]
deniedEnv: ["ACME_*", "!ACME_REGION"]
allowNetwork: no
allowedHosts: [api.example.com:443, 10.0.0.0/8]
imports: {unsafe: deny, reflect: warn}
limits: {timeout: 1.5 min, maxOutput: 1.5 MiB, maxMemory: 2_000 MB}
