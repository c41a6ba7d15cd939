# What undo does not save, because a tool can make it again. Every preset carries this list.
# Save one after all with "!entry". None of these holds for a workspace that lies inside it.
# No entry names a variable, so that what a build links does not depend on its caches.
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
