"""`make cloud`: the hosted stack on loopback, with no AWS account and no container engine."""
