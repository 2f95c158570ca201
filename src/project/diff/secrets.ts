import { child, childMapping, type Mapping, type Value } from "../../documents/value.js";
import { type PreparedTemplate, withDescendants } from "../../stacks/prepared.js";
import { Secrets } from "../../stacks/secrets.js";
import { isNoEcho } from "../../templates/template.js";

/**
 * The secrets of both sides, to be blanked out wherever they appear. A default that a plugin declared is hidden only
 * where it stands: otherwise a plugin could blank out `iam:*` by declaring it a secret.
 */
export class DiffSecrets extends Secrets {
  override learn(template: Mapping, valuesOf: (name: string) => (Value | undefined)[]): void {
    for (const name of childMapping(template, "Parameters").keys())
      if (isNoEcho(template, name)) for (const value of valuesOf(name)) this.add(value);
  }

  learnWrittenDefaults(prepared: PreparedTemplate): void {
    for (const { generated } of withDescendants(prepared))
      this.learn(generated.written, (name) => [
        child(childMapping(generated.written, "Parameters").get(name), "Default"),
      ]);
  }
}
