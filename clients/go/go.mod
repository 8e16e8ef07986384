module pensyve

go 1.24
