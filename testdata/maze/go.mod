module maze

go 1.24
