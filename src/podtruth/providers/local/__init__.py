"""What kind and minikube share: clusters of real nodes that a program makes on this machine."""
