# Commands that make files, `gofence undo` and `edit`, and local git: stage, commit, stash, create and switch branches.
# Nothing here discards work, deletes a ref, or changes git's configuration or remotes.
allowedCommands:
  - mkdir|touch|cp|mv|tee
  - gofence undo
  # This one holds only under a supervisor, from which it learns the policy.
  - gofence edit
  - git add|stage|commit
  - git push --dry-run
  - git mv:-f
  - git rm --cached
  - git apply --cached
  - git restore --staged:--worktree
  - git reset:--hard|--merge|--keep
  - git stash push|save|pop|apply|branch|create|store
  - git branch:-d|-D|-f|-m|-M|-C|-u|--unset-upstream|--edit-description
  - git switch:-f|--discard-changes|-C
  # `--` stands for every form that names files, which overwrites their changes.
  - git checkout:--|-f|-B|-p|--ours|--theirs|--pathspec-from-file
