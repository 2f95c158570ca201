import { counted } from "../../diagnostics/counted.js";
import { failure } from "../../diagnostics/diagnostic.js";
import { StackConnections } from "../../project/connections.js";
import { deleteProject, planDeletion } from "../../project/delete.js";
import type { Run } from "../../project/run.js";
import { Secrets } from "../../stacks/secrets.js";
import type { TargetFlags } from "../../stacks/target.js";
import type { Invocation } from "../invocation.js";
import { maskOutput, printDiagnostics, printResult, printStatus } from "../print.js";
import { ConsoleOperator } from "../stacks/operator.js";
import { formatTable } from "../table.js";
import { type ProjectOptions, withProject } from "./with-project.js";

type Options = ProjectOptions & TargetFlags & { yes?: boolean; force?: boolean; parallel: number };

const FATES = {
  done: "deleted",
  failed: "failed",
  blocked: "kept, as a stack that needs it is still there",
  cancelled: "interrupted",
};

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options, report } = invocation;
  if (args.length > 0)
    throw failure("bad-flag", "--all takes no template.", { hint: "To choose stacks, use --only or --skip." });
  if (!options.environment) {
    throw failure("no-environment", "delete --all needs an environment, chosen with -e.", {
      hint: "Add -e and one of the manifest's Environments. With none, delete each stack by its key.",
    });
  }
  const secrets = new Secrets();
  maskOutput(secrets.mask);
  const operator = new ConsoleOperator(options.yes);
  const tell: Run["tell"] = (found) => printDiagnostics([...report.take(), ...found], options.verbose === true);
  await withProject(invocation, async (generator, selection) => {
    const { connect } = new StackConnections(generator, options, (key) => operator.about(key));
    const deleting = { connect, secrets, tell, atOnce: options.parallel, signal: operator.signal };
    const deletion = await planDeletion(selection, deleting, report);
    const { stacks } = deletion;
    if (stacks.length === 0) return printStatus(`There is no stack to delete in ${options.environment}.`);
    const rows = stacks.map(({ entry, aws, region, data }) => [
      entry.key,
      `${aws.target.stackName} (account ${aws.account}, ${region})`,
      data.length > 0 ? `[holds data: ${data.join(", ")}]` : "",
    ]);
    printResult(["To delete, in this order:", ...formatTable(rows, "  ")].join("\n"));
    tell([]);
    await operator.confirm(`Delete ${counted(stacks.length, "stack")} of ${options.environment}?`);
    const fates = await deleteProject(deletion, options.force, deleting);
    const results = stacks.map(({ entry: { key } }) => [key, FATES[fates.get(key) ?? "cancelled"]]);
    printResult(["", `Result for ${options.environment}`, ...formatTable(results, "  ")].join("\n"));
    if (results.some(([, fate]) => fate !== FATES.done)) process.exitCode = 1;
  }).finally(() => operator.close());
}
