#!/bin/bash
# Applies docker/kubernetes to a real API server on loopback, with unknown fields as errors and the
# "restricted" Pod Security Standard in force. There are no nodes, so no pod starts.
set -euo pipefail
manifests=$(realpath "$(dirname "$0")/../../docker/kubernetes")
work=$(mktemp -d)
# shellcheck disable=SC2046 # One argument for each job.
trap 'kill -KILL $(jobs -p); wait 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
store=http://127.0.0.1:$(free_port) port=$(free_port) token=$(openssl rand -hex 16)
openssl genrsa -out accounts.key 2048
echo "$token,admin,admin,system:masters" >tokens.csv
touch kubeconfig

etcd --listen-client-urls "$store" --advertise-client-urls "$store" \
    --listen-peer-urls "http://127.0.0.1:$(free_port)" >servers.log 2>&1 &
kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --secure-port "$port" --endpoint-reconciler-type none --cert-dir . --token-auth-file tokens.csv \
    --service-account-issuer filterd --service-account-key-file accounts.key \
    --service-account-signing-key-file accounts.key >>servers.log 2>&1 &

kube() {
    kubectl --kubeconfig kubeconfig --cache-dir cache --server "https://127.0.0.1:$port" --token "$token" \
        --certificate-authority apiserver.crt "$@"
}
for attempt in {1..60}; do
    kube get --raw /readyz >/dev/null 2>&1 && break
    [ "$attempt" != 60 ] || { tail servers.log; exit 1; }
    sleep 1
done

kube version
kube create namespace filterd
kube label namespace filterd pod-security.kubernetes.io/warn=restricted
kube apply --namespace filterd --validate=strict --warnings-as-errors -f "$manifests"
