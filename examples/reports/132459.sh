#!/bin/bash
# Issue 132459: numberMisscheduled stays up after a taint is taken off.
kubectl apply -f agent.yaml
kubectl rollout status daemonset/agent
node=$(kubectl get pods -l app=agent -o jsonpath='{.items[0].spec.nodeName}')
kubectl taint node "$node" maintenance=yes:NoSchedule
kubectl annotate daemonset agent wake=1
sleep 2
kubectl taint node "$node" maintenance-
