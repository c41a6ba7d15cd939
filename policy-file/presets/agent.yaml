# For an agent that works unattended in a repository: allows what can be undone, and refuses what cannot.
extends: develop

workspace: "@git-root"
allowedPaths:
  # Where `go install`, `cargo install` and pip put things. Undo saves these.
  - ~/go/bin
  - ~/.cargo/{bin,.crates.toml,.crates2.json}
  - ${GOBIN}
  - ${VIRTUAL_ENV}
  # What tools download or work out again
  - &caches
    match:
      - ~/.cache/{prisma,ms-playwright,puppeteer,Cypress,esbuild,turbo,nx,ruff,mypy,pdm,hatch,matplotlib,fontconfig,coursier,gh}
      - ~/.local/share/{uv,virtualenvs,kotlin,pnpm/_tmp_*,pnpm/.tools}
      - ~/.gradle/{.tmp,android,jdks,kotlin-profile,native,notifications,workers,wrapper}
allowDotenv: true
allowToolCredentials: true
temp: {lasting: true, allowNewNames: true}

allowUnknownTargets: true
deniedCommands:
  - "!sed -i"
  - "!dd"
  - "!nohup|setsid|disown|bg"
  # A file may go to the project's own dev server.
  - "!@local-upload"
  # "@database" takes its place, and knows when a database is a file in the workspace.
  - "!@drop-database"
  # Effects on other systems. Each name stands for a file of rules in policy-core/families.
  - "@database"
  - "@infrastructure"
  - "@cloud-delete"
  - "@deploy"
  - "@containers"
  - "@code-host"
  - "@http-delete"
  - "@publish"
  - "@machine"
  - "@print-token"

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
  skipPaths:
    - *caches
    - ~/.cache/{pypoetry,black,pylint,pre-commit}
    - ~/{.ccache,.m2/wrapper,.local/share/virtualenv,.local/state/pnpm}
    # What ssh, gpg and docker note down as they go.
    - ~/{.ssh,.gnupg,.docker/buildx}
