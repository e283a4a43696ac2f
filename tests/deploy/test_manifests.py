"""The Dockerfile, Compose files and manifests, through validators that need no engine or cluster."""

import shutil
import subprocess

import pytest
import yaml
from harness import ROOT

DOCKER = ROOT / "docker"
HERE = ROOT / "tests/deploy"
MANIFESTS = sorted((DOCKER / "kubernetes").glob("*.yaml"))

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and shutil.which("docker-compose")), reason="needs make deploy-setup"
)


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, cwd=DOCKER)


def test_dockerfile_passes_the_linter():
    result = run(HERE / "node_modules/.bin/dockerfile-utils", "lint", "Dockerfile")
    assert (result.returncode, result.stdout.strip()) == (0, "")


@pytest.mark.parametrize(("target", "overrides"), [("cpu", []), ("gpu", ["-f", "compose.gpu.yaml"])])
def test_compose_files_are_valid_and_name_real_targets(target, overrides):
    result = run("docker-compose", "-f", "compose.yaml", *overrides, "config")
    assert result.returncode == 0, result.stderr
    service = yaml.safe_load(result.stdout)["services"]["filterd"]
    build = service["build"]
    assert build["target"] == target
    assert f" AS {target}\n" in (DOCKER / build["context"] / build["dockerfile"]).read_text()
    assert service["deploy"]["replicas"] > 1


@pytest.mark.parametrize("path", MANIFESTS, ids=lambda path: path.name)
def test_manifest_fits_its_schema_and_a_spoiled_one_does_not(path):
    result = run("node", HERE / "validate_manifest.js", text=path.read_text())
    assert result.returncode == 0, result.stderr
    spoiled = yaml.safe_dump({**yaml.safe_load(path.read_text()), "spec": "text"})
    assert "spec must be object" in run("node", HERE / "validate_manifest.js", text=spoiled).stderr


def test_manifests_agree_with_each_other_and_with_the_server(cpu_server):
    by_kind = {manifest["kind"]: manifest for manifest in (yaml.safe_load(p.read_text()) for p in MANIFESTS)}
    deployment = by_kind["Deployment"]
    pod = deployment["spec"]["template"]
    labels = pod["metadata"]["labels"]
    assert by_kind["Service"]["spec"]["selector"] == labels
    assert by_kind["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    assert (
        by_kind["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    )
    [container] = pod["spec"]["containers"]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert cpu_server.get(container[probe]["httpGet"]["path"]).status == 200


def test_the_pod_leaves_room_on_a_node_of_4_vcpus_and_15_gb():
    deployment = yaml.safe_load((DOCKER / "kubernetes/deployment.yaml").read_text())
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    requests = container["resources"]["requests"]
    assert float(requests["cpu"]) <= 3.9 - 0.5 and int(requests["memory"].removesuffix("Gi")) <= 12 - 1


def test_the_replicas_fit_a_card_of_6_gb_together():
    context_mib = 500
    merged = run("docker-compose", "-f", "compose.yaml", "-f", "compose.gpu.yaml", "config").stdout
    service = yaml.safe_load(merged)["services"]["filterd"]
    budget_mib = int(service["environment"]["FILTERD_GPU_MEMORY_MB"])
    assert service["deploy"]["replicas"] * (budget_mib + context_mib) <= 5800


def test_the_gpu_image_looks_for_the_driver_where_gke_mounts_it():
    stage = (DOCKER / "Dockerfile").read_text().split(" AS gpu\n")[1]
    assert "\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64" in stage
