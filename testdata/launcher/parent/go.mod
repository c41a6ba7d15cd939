module parent

go 1.24
