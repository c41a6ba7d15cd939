module changes

go 1.24
