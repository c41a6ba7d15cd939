# Règles de l’équipe
extends: open
deniedOperators: [">", "&"]
