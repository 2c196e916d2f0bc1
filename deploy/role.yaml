# All that logwitness needs in one namespace:  kubectl apply -n NAMESPACE -f deploy/role.yaml
# Leave out the last two objects for questions and dry runs. docs/repairs.md says what each rule is for.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: logwitness
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: logwitness-read
rules:
  - apiGroups: [""]
    resources: [pods, events, services]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: logwitness-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: logwitness-read}
subjects:
  - {kind: ServiceAccount, name: logwitness}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: logwitness-repair
rules:
  # restart_service
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [patch]
  # reroute_traffic
  - apiGroups: [""]
    resources: [services]
    verbs: [patch]
  # isolate_server
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  # block_ip and isolate_server. RBAC cannot hold `create` to a name.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [logwitness-blocks]
    verbs: [patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [logwitness-isolation]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: logwitness-repair
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: logwitness-repair}
subjects:
  - {kind: ServiceAccount, name: logwitness}
