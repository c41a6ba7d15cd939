# The guards, which every preset but `open` carries. Lift one with "!entry" in the same list.

deniedPaths:
  # Dotenv files come first, so that their exceptions lift nothing else.
  - match: [.env, .env.*]
    reason: dotenv files hold secrets
    hint: Read .env.example for the names, or ask the user for the value that you need.
  - "!.env*.{example,sample,template,tmpl,dist}"
  - "!.env.{example,sample,template}.*"
  # A Python virtual environment in a folder named .env.
  - "!**/.env/{bin,lib,lib64,include,share,Scripts,Lib,pyvenv.cfg}"
  # Downloaded packages, whose dotenv files are public, and must be there for the package to be whole.
  - "!**/{node_modules,site-packages,_cacache,.cargo/registry,.cargo/git,.cache/uv,.cache/yarn,pkg/mod/**/*@v*}"

  - reason: it holds credentials
    hint: Do the task without them, or stop and ask the user.
    match:
      # Keys and password stores
      - ~/.ssh
      - ~/.gnupg
      - ~/.netrc
      - ~/_netrc
      - ~/.password-store
      - ~/.local/share/keyrings
      - ~/Library/Keychains
      - ~/.vault-token
      - ~/.config/op
      - ~/.config/sops
      # Clouds and clusters
      - ~/.aws
      - ~/.azure
      - ~/.config/gcloud
      - ~/.config/doctl
      - ~/.config/rclone
      - ~/.oci
      - ~/.s3cfg
      - ~/.boto
      - ~/.kube
      - ~/.docker/config.json
      - ~/.config/containers/auth.json
      - ~/.terraformrc
      - ~/.terraform.d/credentials*
      - ~/.pulumi/credentials*
      # Code hosts and package registries
      - ~/.config/gh
      - ~/.config/glab-cli
      - ~/.config/hub
      - ~/.git-credentials
      - ~/.config/git/credentials
      - ~/.npmrc
      - ~/.pypirc
      - ~/.cargo/credentials*
      - ~/.gem/credentials
      - ~/.m2/settings-security.xml
      # Databases
      - ~/.pgpass
      - ~/.my.cnf
      - ~/.mylogin.cnf
      # Model providers and agents
      - ~/.cache/huggingface/{token,stored_tokens}
      - ~/.claude/.credentials.json
      - ~/.codex/auth.json
      - ~/.gemini/oauth_creds.json
      - ~/.config/github-copilot
      # Browser profiles, and shell histories with the tokens typed into them
      - ~/.mozilla
      - ~/.config/google-chrome
      - ~/.config/chromium
      - ~/Library/Cookies
      - ~/Library/Application Support/{Firefox,Google/Chrome}
      - ~/.{bash,zsh,psql,mysql}_history
      # Windows
      - ~/AppData/Roaming/{GitHub CLI,gcloud,gnupg,Microsoft/Credentials}
      # The system's own
      - /etc/{shadow,gshadow,shadow-,gshadow-}
      - /etc/ssh/ssh_host_*_key
      - /etc/ssl/private
      - /run/secrets

deniedWritePaths:
  - match: ./.git
    reason: only git may change the repository's own files
    hint: Use a git command, or ask the user.
  - reason: it is a start-up file, so a change outlasts this run
    hint: Show the user the lines to add.
    match:
      - ~/.profile
      - ~/.bashrc
      - ~/.bash_{profile,login,logout,aliases}
      - ~/.zshrc
      - ~/.{zshenv,zprofile,zlogin,zlogout,kshrc,cshrc,tcshrc,login}
      - ~/.config/fish
      - ~/.config/powershell
      - ~/Documents/{PowerShell,WindowsPowerShell}
      - ~/.gitconfig
      - ~/.config/git

deniedEnv:
  - reason: its name looks like a secret's
    match:
      - "*API_KEY"
      - "*API_KEY_*"
      - "*API_KEYS"
      - "*APIKEY"
      - TOKEN
      - "*_TOKEN"
      - "*AUTHTOKEN"
      - "*_AUTH_TOKEN_*"
      - "*_ACCESS_TOKEN_*"
      - "*_BEARER_TOKEN_*"
      - "*_PAT"
      - "*_JWT"
      - "*SECRET"
      - "*SECRETS"
      - "*SECRET_*"
      - "*PASSWORD"
      - "*_PASSWORD_*"
      - "*PASSWD"
      - "*PASSPHRASE"
      - "*_PASS"
      - "*_PWD"
      - "*CREDENTIAL"
      - "*CREDENTIALS"
      # Not "*_KEY", which would hide SORT_KEY and CACHE_KEY.
      - "*PRIVATE_KEY"
      - "*PRIVATE_KEY_*"
      - "*ACCESS_KEY"
      - "*ACCESS_KEY_ID"
      - "*ACCOUNT_KEY"
      - "*ADMIN_KEY"
      - "*APP_KEY"
      - "*AUTH_KEY"
      - "*DEPLOY_KEY"
      - "*ENCRYPTION_KEY"
      - "*LICENSE_KEY"
      - "*MASTER_KEY"
      - "*SERVICE_KEY"
      - "*SERVICE_ROLE_KEY"
      - "*SIGNING_KEY"
      - "*SSH_KEY"
      - "*STORAGE_KEY"
      - "*ANTHROPIC_KEY"
      - "*OPENAI_KEY"
      - "*STRIPE_KEY"
      # Addresses that usually carry a password
      - "*DATABASE_URL"
      - "*CONNECTION_STRING"
      - "*WEBHOOK_URL"
      - "*_DSN"
      - MONGO*_URI
      - REDIS_URL
      - DOCKER_AUTH_CONFIG

deniedHosts:
  - reason: link-local and metadata addresses hand out cloud credentials
    hint: Stop and ask the user.
    match: [169.254.0.0/16, "fe80::/10", "fd00:ec2::254/128"]

deniedOperators:
  - match: "&"
    reason: a background job outlives the command
    hint: Run the commands one after another, joined by `&&` or `;`.

imports: {unsafe: deny, reflect: deny, C: deny, plugin: deny}
