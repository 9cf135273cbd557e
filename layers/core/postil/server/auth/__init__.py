"""Who a request comes from. Each kind of credential is a `Credential`, which `gate` lists."""
