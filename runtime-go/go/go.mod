module gofence/runtime

go 1.24
