# Commands that no preset but `open` runs. Lift one with an exception, such as "!git push" or "!@upload".
# An entry that starts with @ names a check that leading words cannot express.
# These entries pass a dry run and `--help`, and hold for a command's other forms, such as `git lfs push`.
deniedCommands:
  - match: git push|send-pack
    reason: it changes a remote repository
    hint: Commit locally, and ask the user to push.
  - match: git remote add|set-url
    reason: it changes where the repository is sent
    hint: Ask the user to set up the remote.
  - match: git fetch|pull --unshallow
    reason: it downloads the whole history
    hint: Work with the history that is there, or fetch a little more with `git fetch --deepen=N`.
  - match: git reset --hard
    reason: &discards it discards uncommitted work
    hint: &stash Set the changes aside with `git stash`, or unstage them with `git restore --staged PATH`.
  - { match: git read-tree --reset -u, reason: *discards, hint: *stash }
  - match: git clean -f
    reason: &deletes it deletes untracked files for good
    hint: &stash-them Set them aside by name with `git stash push -u -- PATH`, or ask the user.
  - { match: git clean -i, reason: *deletes, hint: *stash-them }
  - match: "@rm-root"
    reason: it could remove the root or home folder
    hint: Name what to remove by a literal path inside the workspace.
  - match: npm|pnpm|yarn|bun publish|unpublish
    reason: &publishes it changes a public package, which cannot be undone
    hint: &build-only Build the package, and ask the user to publish it.
  - { match: yarn npm publish, reason: *publishes, hint: *build-only }
  - { match: twine|pip|pip3 upload, reason: *publishes, hint: *build-only }
  - { match: python* setup.py upload, reason: *publishes, hint: *build-only }
  - { match: poetry|uv|flit|hatch|pdm|rye|maturin|lerna|changeset|jsr|deno|vsce|ovsx publish, reason: *publishes, hint: *build-only }
  - { match: maturin upload, reason: *publishes, hint: *build-only }
  - { match: dotnet nuget push|delete, reason: *publishes, hint: *build-only }
  - { match: gem|nuget push|yank, reason: *publishes, hint: *build-only }
  - { match: cargo publish|yank, reason: *publishes, hint: *build-only }
  - match: sudo|sudoedit|su|doas|pkexec|runuser|run0|runas
    reason: it runs a command as another user
    hint: Run the command without it, or ask the user.
  - match: "@chmod-outside"
    reason: it changes a mode or an owner outside the workspace
    hint: Change only files in the workspace, or ask the user.
  - match: "@download-to-shell"
    reason: it runs code straight from the network
    hint: Download the script to a file, read it, and ask the user before running it.
  - match: dd
    reason: it overwrites files and disks without asking
    hint: Use `cp`, or `head -c` with a redirect.
  - match: mkfs|mkfs.*|mke2fs|mkswap|newfs*|format|wipefs|fdisk|sfdisk|parted|diskpart|blkdiscard|mkdosfs|mkntfs|cfdisk|gdisk|sgdisk
    reason: &erases it erases a disk
    hint: Ask the user.
  - { match: diskutil erase*|zeroDisk|partitionDisk|reformat, reason: *erases, hint: Ask the user. }
  - match: shutdown|reboot|halt|poweroff
    reason: it stops the machine
    hint: Ask the user.
  - match: "@device-write"
    reason: it writes to a device
    hint: Write to a file in the workspace, or to /dev/null.
  - match: "@fork-bomb"
    reason: the function starts copies of itself without bound
    hint: Use a loop.
  - match: nohup|setsid|disown|bg|daemonize|systemd-run
    reason: a background job outlives the command
    hint: Run the command in the foreground, under `timeout` if it does not end by itself.
  - match: "@drop-database"
    reason: &loses-data it destroys a database's data
    hint: &ask-for-data Ask the user to run this statement.
  - { match: dropdb, reason: *loses-data, hint: *ask-for-data }
  - { match: mysqladmin|mariadb-admin drop, reason: *loses-data, hint: *ask-for-data }
  - match: apt|apt-get|aptitude install|reinstall|remove|purge|autoremove|autopurge|upgrade|*-upgrade|build-dep|satisfy
    reason: &changes-system it changes the system's packages
    hint: &use-installed Use what is installed, or ask the user to install the package.
  - match: yum|dnf|microdnf|zypper *install|reinstall|remove|autoremove|update|upgrade|downgrade|dist-upgrade|distro-sync|in|rm|erase|up
    reason: *changes-system
    hint: *use-installed
  - match: brew|port|snap|flatpak|pkg|choco|winget|scoop install|reinstall|uninstall|remove|upgrade
    reason: *changes-system
    hint: *use-installed
  - { match: snap refresh, reason: *changes-system, hint: *use-installed }
  - { match: apk add|del|upgrade, reason: *changes-system, hint: *use-installed }
  - { match: "dpkg:-i|-r|-P|--unpack", reason: *changes-system, hint: *use-installed }
  - { match: "rpm:-i|-U|-F|-e", reason: *changes-system, hint: *use-installed }
  - "!rpm -q"
  - { match: "pacman|yay:-S|-R|-U", reason: *changes-system, hint: *use-installed }
  - "!pacman|yay -Ss|-Si|-Sl|-Sg"
  - match: ssh|scp|sftp|ssh-copy-id|sshpass|mosh
    reason: it acts on another machine
    hint: Work on this machine, or ask the user to run it.
  - match: "@upload"
    reason: it sends local data to a server
    hint: Only download, or ask the user to send it.
  - match: sed -i
    reason: it changes files unseen, and succeeds even when nothing matches
    hint: Use the edit tool, or pipe <edit path="FILE"><search>OLD</search><replace>NEW</replace></edit> to `gofence edit`.
  - match: gofence history --clear
    reason: it forgets what undo has saved, for good
    hint: Ask the user to run it.
  - match: gofence policy trust
    reason: only the user may trust a project's policy
    hint: Ask the user to read the file and run it.
  - match: "@hidden-command"
    reason: it makes a tool run another program, which cannot be judged
    hint: Leave it out, and run that program as a command of its own.
