# The servers that answer requests. docs/scaling.md has the secret that they need.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trajlink-api
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: trajlink
      app.kubernetes.io/component: api
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # A service's variables would share the prefix of the server's own settings.
      enableServiceLinks: false
      # The pause below, and the 25 s that open requests get.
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
          args: [serve, --role, api, --log-json]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: trajlink, key: database-url}
            - name: TRAJLINK_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: trajlink, key: admin-key}
          lifecycle:
            # The server stops listening at once, so let traffic move away first.
            preStop:
              sleep: {seconds: 5}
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
