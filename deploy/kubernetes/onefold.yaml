apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 2
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true}
      containers:
        - name: api
          image: onefold
          args: [serve, --host=0.0.0.0, --workers=0, --queue=$(ONEFOLD_QUEUE)]
          envFrom:
            - configMapRef: {name: onefold}
            - secretRef: {name: onefold-store, optional: true}
          env:
            - name: ONEFOLD_QUEUE_PASSWORD
              valueFrom:
                secretKeyRef: {name: onefold, key: queue-password}
            - name: ONEFOLD_TOKEN
              valueFrom:
                secretKeyRef: {name: onefold, key: token}
          ports:
            - containerPort: 8765
          readinessProbe:
            httpGet: {path: /health, port: 8765}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: {app: api}
  ports:
    - port: 8765
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true}
      # Time to finish the work in hand when the workers are scaled down.
      terminationGracePeriodSeconds: 300
      containers:
        - name: worker
          image: onefold
          # A container sees all of its node's cores, so say how many are its own.
          args: [worker, --concurrency=2, --threads=1]
          envFrom:
            - configMapRef: {name: onefold}
            - secretRef: {name: onefold-store, optional: true}
          env:
            - name: ONEFOLD_QUEUE_PASSWORD
              valueFrom:
                secretKeyRef: {name: onefold, key: queue-password}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
