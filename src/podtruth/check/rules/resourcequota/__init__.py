"""The rules about a ResourceQuota."""
