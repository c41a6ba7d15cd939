# Builds and tests: any command that is not on the blocklist, and any host.
# Writes the workspace and the build tools' caches.
extends: locked

allowedReadPaths: [/]
allowedPaths:
  - .
  # Go. Its telemetry counters are local, and every `go` command updates them.
  - ~/.cache/{go-build,gopls,goimports,staticcheck,golangci-lint}
  - ~/go/pkg
  - ~/.config/go/telemetry
  # Rust
  - ~/.cargo/{registry,git,.package-cache*,.global-cache*}
  # JavaScript
  - ~/.npm
  - ~/.cache/{node,node-gyp,yarn,pnpm,deno,typescript}
  - ~/.yarn/berry
  - ~/.local/share/pnpm/store
  - ~/.local/state/pnpm
  - ~/.bun/install/cache
  # Python
  - ~/.cache/{pip,uv,pypoetry,black,pylint,pre-commit}
  - ~/.local/share/virtualenv
  # C, Zig, Java, .NET and PHP
  - ~/.cache/{ccache,sccache,zig,composer}
  - ~/.ccache
  - ~/.m2/{repository,wrapper}
  - ~/.gradle/{caches,daemon,native,notifications,workers,wrapper,.tmp}
  - ~/.nuget/packages
  # The same on macOS and Windows
  - ~/Library/Caches/{go-build,gopls,staticcheck,golangci-lint,node-gyp,Yarn,pnpm,deno,pip,pypoetry,ccache}
  - ~/Library/Application Support/go/telemetry
  - ~/Library/pnpm/store
  - ~/AppData/Local/{go-build,npm-cache,pip/cache,uv/cache,Yarn/Cache,pnpm/store}
  - ~/AppData/Roaming/go/telemetry
  # Caches that the environment has moved. In a preset, an entry is left out unless its
  # variable holds an absolute path.
  - ${GOCACHE}
  - ${GOMODCACHE}
  - ${GOPATH}/pkg
  - ${GOTMPDIR}/go-build*
  - ${CARGO_HOME}/{registry,git,.package-cache*,.global-cache*}
  - ${CARGO_TARGET_DIR}
  - ${npm_config_cache}
  - ${NPM_CONFIG_CACHE}
  - ${PIP_CACHE_DIR}
  - ${UV_CACHE_DIR}
  - ${CCACHE_DIR}
  - ${XDG_CACHE_HOME}/{go-build,gopls,goimports,staticcheck,golangci-lint}
  - ${XDG_CACHE_HOME}/{node,node-gyp,yarn,pnpm,deno,typescript}
  - ${XDG_CACHE_HOME}/{pip,uv,pypoetry,black,pylint,pre-commit,ccache,sccache,zig,composer}
  - ${XDG_CONFIG_HOME}/go/telemetry

allowedCommands: ["*"]
allowNetwork: true
allowedListen: ["127.0.0.1:*", "[::1]:*"]
fetchModules: true
limits:
  timeout: 10m
  maxProcesses: 512
undo:
  skipPaths:
    # Caches that the environment has moved
    - ${GOCACHE}
    - ${GOMODCACHE}
    - ${GOPATH}/pkg
    - ${GOTMPDIR}/go-build*
    - ${CARGO_HOME}/{registry,git,.package-cache*,.global-cache*}
    - ${npm_config_cache}
    - ${NPM_CONFIG_CACHE}
    - ${PIP_CACHE_DIR}
    - ${UV_CACHE_DIR}
    - ${XDG_CACHE_HOME}/{go-build,gopls,goimports,staticcheck,golangci-lint}
    - ${XDG_CACHE_HOME}/{node,node-gyp,yarn,pnpm,deno,typescript,pip,uv,ccache,sccache,zig,composer}
    - ${XDG_CONFIG_HOME}/go/telemetry/local
