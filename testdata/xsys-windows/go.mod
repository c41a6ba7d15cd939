module xsys-windows

go 1.25
