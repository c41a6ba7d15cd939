module cpe-harness

go 1.24
