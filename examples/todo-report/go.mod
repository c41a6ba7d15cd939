module todo-report

go 1.24
