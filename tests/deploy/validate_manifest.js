// Checks the manifest on standard input against the schema that Kubernetes publishes for its kind.
import { readFileSync } from "node:fs";
import { parse } from "yaml";

const manifest = parse(readFileSync(0, "utf8"));
const models = await import(`kubernetes-models/${manifest.apiVersion}`);
new models[manifest.kind](manifest).validate();
