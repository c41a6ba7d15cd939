module https

go 1.24
