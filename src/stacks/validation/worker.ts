// The validator takes seconds to set up and never yields, so it has a thread of its own.
import { parentPort } from "node:worker_threads";
import { CelEngine, TemplateContent } from "@aws/cloudformation-validate";

export interface ValidatorRequest {
  readonly json: string;
  readonly region: string | undefined;
}

const engine = new CelEngine();

parentPort?.on("message", ({ json, region }: ValidatorRequest) => {
  const { diagnostics } = engine.validateTemplate(new TemplateContent(json, "template.json"), {
    severityLevel: "WARN",
    detailLevel: "STANDARD",
    pseudoParameterOverrides: region === undefined ? {} : { region },
  });
  parentPort?.postMessage(diagnostics);
});
