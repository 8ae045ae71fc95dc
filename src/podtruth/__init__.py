"""podtruth: does a workload's status tell the truth about its pods, at every moment?

The layers, each importing only from those above it:

    errors, versions, api      plumbing
    history                    what was observed: records, the file, the recorder, the replay
    truth, rules, known        pure functions of a history
    judging                    history -> verdict
    clusters, scenario         where scenarios run, and the verbs they use
    report                     verdicts for people and machines
    session, plugin, cli       pytest and the command line

Every pytest run imports this module through the plugin, so it imports nothing itself.
"""
