# The default. As `read-only`, and it writes the workspace and makes local git commits.
# Includes commands/workspace.yaml.
extends: read-only

allowedPaths: [.]
