# Commands that only look. What one of them can write (`sort -o`, `git branch NAME`) is held to the path rules.
# Wrappers such as `sh -c`, `timeout` and `xargs` need no entry: they are judged by what they run.
allowedCommands:
  # Builtins
  - ":|true|false|test|[|echo|printf|read|mapfile|readarray|getopts|let|cd|pwd|pushd|popd|dirs|type|command|hash"
  - set|shopt|unset|export|local|declare|typeset|readonly|shift|exit|return|break|continue|trap|exec|wait|umask|ulimit
  - "jobs|times:-x"
  # Text
  - cat|tac|head|tail|nl|wc|cut|paste|join|sort|uniq|comm|tr|rev|fold|fmt|pr|column|expand|unexpand|shuf|tsort
  - diff|diff3|cmp|od|xxd|hexdump|strings|iconv|base32|base64|zcat|bzcat|xzcat|sdiff|seq|yes|expr|bc|numfmt|less|more
  - cksum|sum|md5sum|sha1sum|sha224sum|sha256sum|sha384sum|sha512sum|shasum|b2sum|sha3sum|md5
  - "sed:-f"
  - "awk|gawk|mawk|nawk:-f|-E|-i|-l"
  # Search and JSON
  - grep|egrep|fgrep|zgrep|rg|fd|fdfind|jq
  - "yq:-i|-s"
  - "find:-delete"
  # Listing and disk usage
  - ls|vdir|stat|readlink|realpath|basename|dirname|du|df|lsblk|locate|lsattr|getfacl|namei|pathchk
  - "lsof:-D"
  - "tree:-R"
  - "file:-C"
  - tar -t
  - gzip|gunzip|bzip2|bunzip2|xz|unxz -c|-l|-t
  - zipinfo|nm|objdump|readelf|size
  - "unzip -l|-t|-v|-p|-Z:-T"
  # Look-up and waiting
  - which|whereis|whoami|id|groups|uname|arch|nproc|lscpu|getconf|locale|tty|uptime|free|ps|pgrep|env|printenv|cal|sleep
  - who|w|users|logname|lsb_release|sw_vers|vmstat|findmnt|netstat|pidof|pstree|factor
  - "ss:-K"
  - getent passwd|group
  - top -b
  - tput cols|lines|colors
  - "date:-s"
  - "hostname:-F|-b|--set"
  # Toolchains
  - node|npm|npx|pnpm|yarn|bun|deno|tsc|ruby|gem|bundle|php|perl|make|docker|podman --version|-v
  - python|python3|python3.*|pip|pip3|uv|poetry|cargo|rustc|rustup|curl|wget|ssh --version|-V
  - cc|gcc|g++|clang|clang++|ldd|cmake|ninja|dotnet|bash|zsh|tar|gzip|gh|psql --version|--help
  - java|javac|mvn|sqlite3|terraform --version|-version
  - openssl version
  - go version|help
  - "go env:-w|-u"
  - "go doc|list:-http|-export|-compiled|-toolexec|-mod=mod"
  - go mod graph|why|verify
  - go mod edit|tidy -json|-print|-diff
  - "gofmt:-w"
  - npm ls|explain|root|prefix
  - npm config get|list
  - npm pkg get
  - "pip|pip3 list|show|freeze|check:--python"
  - cargo version|locate-project|pkgid
  - cargo fmt --check
  - cargo metadata --no-deps
  - gofence history
  # git
  - git * --help|-h
  - git status|log|show|diff|diff-tree|diff-files|diff-index|range-diff|blame|annotate|grep|shortlog|whatchanged
  - git describe|name-rev|rev-parse|rev-list|merge-base|cherry|cat-file|ls-files|ls-tree|show-ref|show-branch
  - git for-each-ref|count-objects|check-ignore|check-attr|check-ref-format|verify-commit|verify-tag|var|version|help
  - git verify-pack|merge-tree|patch-id|stripspace|check-mailmap|get-tar-commit-id|show-index|column|fast-export
  - git interpret-trailers:--in-place
  - git fsck:--lost-found
  - git archive:--remote
  - git format-patch --stdout
  - git clean|add|rm|mv|commit|prune|prune-packed --dry-run
  - git worktree prune --dry-run
  - git branch|tag|replace --list
  - git config --get
  - git symbolic-ref --get
  - git hash-object:-w
  - git apply --check
  - git stash list|show
  - git remote show|get-url
  - git reflog show|list|exists
  - git notes list|show|get-ref
  - git worktree|sparse-checkout list
  - git bisect log|terms
  - git bundle verify|list-heads
  - git commit-graph|multi-pack-index|refs verify
  - git rerere status|diff|remaining
  - git lfs env|version|status|ls-files
  - git submodule status|summary
