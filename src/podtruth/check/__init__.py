"""History -> verdict. Nothing here touches a cluster, a clock or pytest."""
