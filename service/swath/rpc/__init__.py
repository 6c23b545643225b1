"""What a client and a server share: addresses, messages and tokens."""
