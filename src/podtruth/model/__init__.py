"""What Kubernetes promises: each kind's status and controller, their obstacles, and their time."""
