"""The rules about a Service's Endpoints and EndpointSlices, beyond which pods they list."""
