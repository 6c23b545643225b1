"""The gRPC contract, generated from `protos/swath/v1/swath.proto`."""
