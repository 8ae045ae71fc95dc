"""The rules that StatefulSets and DaemonSets share, as the kinds with ControllerRevisions."""
