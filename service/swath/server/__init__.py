"""The gRPC server: admission, streams, security, metrics and its life as a process."""
