module deep

go 1.24
