import { exceedsMermaidLimits } from "../../project/graph/mermaid.js";
import { projectGraph } from "../../project/graph/project.js";
import { resourceGraph } from "../../project/graph/resources.js";
import { Secrets } from "../../stacks/secrets.js";
import { generateTarget, learnSecrets } from "../one-template.js";
import type { OfflineTemplateOptions } from "../options.js";
import type { Run } from "../run.js";
import { singleTarget } from "../targets.js";

export interface GraphOptions extends OfflineTemplateOptions {
  /** Draws every box and arrow, however many there are. */
  readonly all?: boolean | undefined;
}

export interface GraphResult {
  readonly mermaid: string;
}

export async function graph(run: Run, options: GraphOptions): Promise<GraphResult> {
  const target = singleTarget(options);
  const mermaid = await (target === undefined ? drawProject(run, options) : drawTemplate(run, target, options));
  if (exceedsMermaidLimits(mermaid)) {
    run.report.warn("large-graph", "This graph is past Mermaid's limit of 500 arrows or 50,000 characters.", {
      hint: "Leave out --all, or raise maxEdges and maxTextSize in your renderer.",
    });
  }
  // Each label was masked before it was cut and escaped.
  return run.mask.verbatim({ mermaid });
}

async function drawTemplate(run: Run, target: string, options: GraphOptions): Promise<string> {
  return resourceGraph(await generateTarget(run, target, options), [], { all: options.all, mask: run.mask.text });
}

async function drawProject(run: Run, options: GraphOptions): Promise<string> {
  const [{ selectOffline }, { generateProject }] = await Promise.all([
    import("../selection.js"),
    import("../../project/outline.js"),
  ]);
  const secrets = run.mask.addSecrets(new Secrets());
  const { generator, selection } = selectOffline(run, options);
  const outline = await generateProject(generator, selection, (one) => learnSecrets(secrets, one), run.report);
  return projectGraph(outline, new Map(), { all: options.all, mask: run.mask.text });
}
