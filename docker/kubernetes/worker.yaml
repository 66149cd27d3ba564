# The processes that run jobs, chain the audit log and enforce retention. Keep at least one.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trajlink-worker
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: trajlink
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # A service's variables would share the prefix of the server's own settings.
      enableServiceLinks: false
      # The server takes at most 25 s to hand its jobs back.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: trajlink
          image: trajlink:0.1.0
          args: [serve, --role, worker, --log-json]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: trajlink, key: database-url}
          ports:
            - {name: http, containerPort: 8080}
          # It answers only once the schema is migrated.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          # Not /readyz: the process outlasts a loss of the database.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spool, mountPath: /data}
      volumes:
        - name: spool
          emptyDir: {}
