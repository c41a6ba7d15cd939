module gofence/rewriter

go 1.24
