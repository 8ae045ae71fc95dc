"""Feature gates as the components and minikube take them."""


def gate_flags(gates: dict[str, bool]) -> list[str]:
    """Sorted, so that the same gates always describe the same cluster."""
    settings = ",".join(f"{name}={str(on).lower()}" for name, on in sorted(gates.items()))
    return [f"--feature-gates={settings}"] if gates else []
