# Commands that only look. What one of them can write (`sort -o`, `git branch NAME`) is held to the path rules.
# Wrappers such as `sh -c`, `timeout` and `xargs` need no entry: they are judged by what they run.
allowedCommands:
  # Builtins
  - ":|true|false|test|[|echo|printf|read|mapfile|readarray|getopts|let|cd|pwd|pushd|popd|dirs|type|command|hash"
  - set|shopt|unset|export|local|declare|typeset|readonly|shift|exit|return|break|continue|trap|exec|wait|umask|ulimit
  # Text
  - cat|tac|head|tail|nl|wc|cut|paste|join|sort|uniq|comm|tr|rev|fold|fmt|pr|column|expand|unexpand|shuf|tsort
  - diff|diff3|cmp|od|xxd|hexdump|strings|iconv|base32|base64|zcat|seq|yes|expr|bc|numfmt|less|more
  - cksum|sum|md5sum|sha1sum|sha224sum|sha256sum|sha384sum|sha512sum|shasum|b2sum|md5
  - "sed:-f"
  - "awk|gawk|mawk|nawk:-f|-E|-i|-l"
  # Search and JSON
  - grep|egrep|fgrep|zgrep|rg|fd|fdfind|jq
  - "yq:-i|-s"
  - "find:-delete"
  # Listing and disk usage
  - ls|tree|stat|file|readlink|realpath|basename|dirname|du|df|lsblk|lsof|locate
  - tar -t
  - unzip -l
  # Look-up and waiting
  - which|whereis|whoami|id|groups|uname|arch|nproc|lscpu|getconf|locale|tty|uptime|free|ps|pgrep|env|printenv|cal|sleep
  - "date:-s"
  - "hostname:-F|-b"
  - "!hostname ?*"
  # git
  - git status|log|show|diff|diff-tree|diff-files|diff-index|range-diff|blame|annotate|grep|shortlog|whatchanged
  - git describe|name-rev|rev-parse|rev-list|merge-base|cherry|cat-file|ls-files|ls-tree|show-ref|show-branch
  - git for-each-ref|count-objects|check-ignore|check-attr|check-ref-format|verify-commit|verify-tag|var|version|help
  - git verify-pack|merge-tree
  - git fsck:--lost-found
  - git archive:--remote
  - git format-patch --stdout
  - git clean -n
  - git branch|tag --list
  - git config --get
  - git symbolic-ref --get
  - git hash-object:-w
  - git apply --check
  - git stash list|show
  - git remote show|get-url
  - git reflog show|exists
  - git notes list|show
  - git worktree list
  - git submodule status|summary
