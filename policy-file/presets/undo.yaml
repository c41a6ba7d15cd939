# What undo does not save, because a tool can make it again. Every preset carries this list.
# Save one after all with "!entry". None of these holds for a workspace that lies inside it.
undo:
  skipPaths:
    - node_modules
    - __pycache__
    # Go. Every `go` command updates its telemetry counters.
    - ~/.cache/{go-build,gopls,goimports,staticcheck,golangci-lint}
    - ~/go/pkg
    - ~/.config/go/telemetry/local
    # Rust
    - ~/.cargo/{registry,git,.package-cache*,.global-cache*}
    # JavaScript
    - ~/.npm
    - ~/.cache/{node,node-gyp,yarn,pnpm,deno,typescript}
    - ~/{.yarn/berry/cache,.local/share/pnpm/store,.bun/install/cache}
    # Python, C, Zig, Java, .NET and PHP
    - ~/.cache/{pip,uv,ccache,sccache,zig,composer}
    - ~/{.m2/repository,.gradle/caches,.gradle/daemon,.nuget/packages}
    # The same on macOS and Windows
    - ~/Library/Caches/{go-build,Yarn,pip}
    - ~/AppData/Local/{go-build,npm-cache,pip/cache}
    - ~/{Library/Application Support,AppData/Roaming}/go/telemetry/local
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
