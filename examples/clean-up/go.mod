module clean-up

go 1.24
