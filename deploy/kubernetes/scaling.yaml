# Needs KEDA. It keeps one worker, of two slots, for every two units of the queue's backlog.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef:
    name: worker
  # Workers also read the job stream and carry out retention, so one always stays.
  minReplicaCount: 1
  maxReplicaCount: 16
  triggers:
    - type: metrics-api
      metadata:
        url: http://api.onefold.svc:8765/queue
        valueLocation: backlog
        targetValue: "2"
        authMode: bearer
      authenticationRef:
        name: onefold-token
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: onefold-token
spec:
  secretTargetRef:
    - {parameter: token, name: onefold, key: token}
