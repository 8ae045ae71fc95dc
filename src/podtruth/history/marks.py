"""The pod annotations through which a scenario tells a node, simulated or real, what to do.

For readiness, both sorts of node also honour the readiness gate.
"""

READY_GATE = "podtruth.dev/ready"

# How long the pod's containers take to exit once it is deleted. The grace period still caps it.
STOP_SECONDS = "podtruth.dev/stop-seconds"

# "true" keeps the pod Pending until it gets the command `start`.
HOLD_START = "podtruth.dev/hold-start"

# Simulated nodes only: "<start|crash|fail|succeed|unready|ready>/<token>". A new token repeats one.
COMMAND = "podtruth.dev/command"

# Real nodes only: the init container that holds such a pod.
HOLD_CONTAINER = "podtruth-hold"

# A label that counts a scenario's changes of a pod template.
UPDATE_LABEL = "podtruth.dev/update"

# On a recorded pod template, in place of whatever a history leaves out of it.
LEFT_OUT = "podtruth.dev/left-out"

# An annotation or a label whose change wakes an object's controller, and means nothing.
WOKEN = "podtruth.dev/woken"

# The finalizer with which a scenario keeps a deleted pod from going.
PIN = "podtruth.dev/pin"
# On a simulated node: how many seconds its clock is behind.
CLOCK_BEHIND = "podtruth.dev/clock-behind"
# On a simulated node: "true" has its kubelet reject each new pod.
REJECT_PODS = "podtruth.dev/reject-pods"
# A pod that names this scheduler stays Pending, and nothing writes to it.
NO_SCHEDULER = "podtruth-nobody"
