"""Real nodes in containers or virtual machines, made by minikube."""
