# The guards, which every preset but `open` carries. Lift one with "!entry" in the same list.

deniedPaths:
  # An application's own secrets come first, so that their exceptions lift nothing else.
  # `allowDotenv` knows them by their reasons.
  - match: "*.env"
    reason: dotenv files hold secrets
    hint: Ask the user for the value that you need, or to make the change.
  # What a folder of such a name holds is judged by its own name. A final `*` would cover the file too.
  - "!**/*.env/?*"
  - match: "**/*.env/**/*.env"
    reason: dotenv files hold secrets
    hint: Ask the user for the value that you need, or to make the change.
  # Templates, the settings of Go's toolchain and of React Native's build, and JavaScript in an argument.
  - "!{*example,*sample,*template,go,.xcode,*process,*import.meta}.env"
  - match: [.env, .env.*, .envrc, .envrc.*, .dev.vars, .dev.vars.*, .flaskenv, ".env{-,_}{local,prod,production,staging}"]
    reason: dotenv files hold secrets
    hint: Ask the user for the value that you need, or to make the change.
  - "!{.env,.dev.vars}*.{example,sample,template,tmpl,dist}"
  - "!.env.{example,sample,template}.*"
  - "!.env.{d.ts,schema}"
  - match:
      - master.key
      - "**/config/{credentials/*.key,secrets/*/*.decrypt.private.php}"
      - "**/.streamlit/secrets.toml"
      - ".vault{_,-}pass{,word}{,.txt}"
    reason: it holds an application's key
    hint: Do the task without it, or stop and ask the user.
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
      - ~/.config/{age,Bitwarden CLI}
      # Clouds and clusters
      - ~/.aws
      - ~/.azure
      - ~/.config/gcloud
      - ~/.config/doctl
      - ~/Library/Application Support/doctl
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
      - ~/.{aliyun,cloudflared,databrickscfg,doppler,tofurc}
      - ~/.{mc,mcli}/config.json
      - ~/.config/{argocd,hcloud,linode-cli,openstack,scw,stripe}
      # Deploy tools, whose other files serve local work
      - ~/.{fly/config.yml,railway/config.json,supabase/access-token}
      - ~/{.,.config,Library/Preferences,AppData/Roaming/xdg.config}/.wrangler/config
      - ~/{.config/netlify,Library/Preferences/netlify,AppData/Roaming/netlify/Config}/config.json
      - ~/{.local/share,Library/Application Support,AppData/Roaming/xdg.data}/com.vercel.cli/auth.json
      - ~/.config/configstore/firebase-tools.json
      - ~/{.config/ngrok,.ngrok2,Library/Application Support/ngrok}/ngrok.yml
      - ~/.{modal.toml,circleci/cli.yml,config/turso/settings.json,config/neonctl/credentials.json}
      # Code hosts and package registries
      - ~/.config/gh
      - ~/.config/glab-cli
      - ~/.config/hub
      - ~/.git-credentials
      - ~/.config/tea/config.yml
      - ~/.config/git/credentials
      - ~/.npmrc
      - ~/.pypirc
      - ~/.cargo/credentials*
      - ~/{.gem,.local/share/gem}/credentials
      - ~/.m2/settings-security.xml
      # Databases
      - ~/.pgpass
      - ~/.my.cnf
      - ~/.mylogin.cnf
      - ~/.{pg_service.conf,snowsql/config,snowflake/*.toml,cassandra/credentials}
      # Model providers and agents
      - ~/.cache/huggingface/{token,stored_tokens}
      - ~/.{kaggle,mcp-auth,huggingface/token}
      - ~/.claude/.credentials.json
      - ~/.claude{.json,.json.*,/backups}
      - ~/.codex/auth.json
      - ~/.codex/.credentials.json
      - ~/.gemini/oauth_creds.json
      - ~/.{gemini/mcp-oauth-tokens,qwen/oauth_creds,pi/agent/auth,copilot/config}.json
      - ~/{.cpe,.config/cpe,Library/Application Support/cpe,AppData/Roaming/cpe}/auth.json
      - ~/.config/github-copilot
      - ~/.{continue/config.*,codeium/windsurf/mcp_config.json,cline/data/secrets.json}
      - ~/.config/{cursor/auth.json,goose/secrets.yaml}
      - ~/.local/share/{opencode/*auth,amp/secrets}.json
      # Browser profiles, and shell histories with the tokens typed into them
      - ~/.mozilla
      - ~/.config/google-chrome
      - ~/.config/chromium
      - ~/Library/Cookies
      - ~/Library/Application Support/{Firefox,Google/Chrome}
      - ~/.{bash,zsh,psql,mysql,rediscli}_history
      - ~/.local/share/fish/fish_history
      # Windows
      - ~/AppData/Roaming/{GitHub CLI,gcloud,gnupg,Microsoft/Credentials}
      - ~/AppData/{Local/github-copilot,Roaming/{doctl,rclone,postgresql,terraform.rc,terraform.d/credentials*}}
      # The system's own
      - /etc/{shadow,gshadow,shadow-,gshadow-}
      - /etc/ssh/ssh_host_*_key
      - /etc/ssl/private
      - /run/secrets

deniedWritePaths:
  # These two come first, so that their exception lifts nothing else.
  - match: .gofence.yaml
    reason: it is a project's sandbox policy
    hint: Show the user the lines to change.
  - reason: it holds an agent's own permissions, hooks or servers
    hint: Show the user the lines to change.
    match:
      - "{./**,~}/.claude/{settings*.json,hooks}"
      - "{./**,~}/.codex/{config.toml,hooks*,rules}"
      - "{./**,~}/.cursor/{mcp.json,cli*.json,hooks*}"
      - "{./**,~}/.gemini/{settings.json,trustedFolders.json,hooks,policies}"
      - "{./**,~}/{.mcp.json,.qwen/settings.json,.cpe/config.*}"
      - "{./**,~}/.{roo,kilocode,amazonq,junie/mcp,kiro/settings,trae,factory}/mcp.json"
      - "{./**,~}/.{amp,augment,factory}/settings*.json"
      - "{./**,~}/.{kiro/hooks,kiro/agents,amazonq/cli-agents,factory/hooks,clinerules/hooks,windsurf/hooks.json}"
      - "{./**,~}/{.continue/{mcpServers,permissions.yaml},.aider.conf.yml,.crush.json}"
      - ./**/{cpe.y*ml,opencode.json*,.opencode/{opencode.json*,plugin*},.vscode/mcp.json,.github/hooks/*.json}
      - ~/{.config,Library/Application Support,AppData/Roaming}/{cpe/cpe.y*ml,Claude/claude_desktop_config.json}
      - ~/{.config/opencode/{opencode.json*,plugin*},.claude/plugins,.copilot/mcp-config.json}
      - ~/.config/{amp/settings.json,crush/crush.json,goose/{config,permission}.yaml}
      - /etc/{claude-code,codex,gemini-cli}
  # Many packages are published with their author's.
  - "!{./**/{node_modules,site-packages,vendor,.cargo/registry},**/pkg/mod/**/*@v*}"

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
  # This comes first, so that its exceptions lift nothing else.
  - match: "@url-password"
    reason: its value is a URL with a password
  # Proxies and package mirrors, without which nothing can be downloaded.
  - "!{*HTTP_,*HTTPS_,ALL_,FTP_,GRPC_,SOCKS_,GO,YARN_}PROXY"
  - "!{*NPM_CONFIG,BUN_CONFIG,PIP,UV,CONDA,RUSTUP,CARGO_REGISTRIES,BUNDLE_MIRROR,GIT_CONFIG}_*"
  - "!{*_REGISTRY,*_REGISTRY_SERVER,*_MIRROR,*_PYPI_URL,*_DOWNLOAD_HOST,GOSUMDB,HF_ENDPOINT,MVNW_REPOURL}"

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
      - "{TF,POETRY_PYPI}_TOKEN_*"
      # Not "*_AUTH", which would hide ENABLE_AUTH.
      - "{*_,*:,COMPOSER,REDISCLI}_AUTH"
      - "*_AUTH_{IDENT,HEADER}"
      - "{BW_SESSION,OP_SESSION_*}"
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
      - "*_PW"
      - "*CREDENTIAL"
      - "*CREDENTIALS"
      - "*CREDENTIALS_JSON"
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
      - "{DOTENV,SOPS_AGE,OPENROUTER,SUPABASE}_KEY"
      - "*SIGNINGKEY"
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
