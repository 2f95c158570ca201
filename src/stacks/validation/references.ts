import { suggest } from "../../diagnostics/suggest.js";
import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { child, childMapping, isMapping, type Mapping, mapping, type Path } from "../../documents/value.js";
import { rewriteDependencies, rewriteReferences } from "../../templates/references.js";
import type { RuleFinding } from "./findings.js";
import { loopedNames } from "./loops.js";
import { samNames, usesSam } from "./sam.js";

// The validator takes any attribute of a custom resource as a value that it cannot know.
const PLACEHOLDER = "KombustionStandIn";

/** Knows the names in a template as it is written, before conditions remove any. */
export class ReferenceChecker {
  readonly #declared: ReadonlySet<string>;
  readonly #generated: RegExp;

  constructor(private readonly written: Mapping) {
    const resources = childMapping(written, "Resources");
    const modules = [...resources]
      .filter(([id, resource]) => /^\w+$/.test(id) && String(child(resource, "Type")).endsWith("::MODULE"))
      .map(([id]) => `${id}.+`);
    this.#declared = new Set([...childMapping(written, "Parameters").keys(), ...resources.keys()]);
    this.#generated = new RegExp(
      `^(?:${["(?!)", ...samNames(written), ...loopedNames(written), ...modules].join("|")})$`,
    );
  }

  /**
   * Checks the references that the validator would get wrong: to what a transform or a module generates, to a resource
   * that a condition removed, and under SAM to an unknown name. They are replaced by unknown values.
   */
  checkReferences(template: Mapping): { template: Mapping; findings: RuleFinding[] } {
    const findings: RuleFinding[] = [];
    const attributes = new Map<string, string>();
    const [parameters, resources] = [childMapping(template, "Parameters"), childMapping(template, "Resources")];

    const checkName = (name: string, rule: string, path: Path): boolean => {
      if (name.startsWith("AWS::") || parameters.has(name) || resources.has(name)) return false;
      const isDeclared = this.#declared.has(name);
      if (!isDeclared && this.#generated.test(name)) return true;
      if (!isDeclared && (!usesSam(this.written) || !isResolved(path))) return false;
      // SAM does not always turn these into references of the resource that they are written in.
      if (isDeclared && (!isResolved(path) || path[3] === "Events")) return true;
      findings.push({ rule, path: [...path], ...this.#describe(name) });
      return true;
    };

    const rewritten = rewriteReferences(template, ({ name, attribute, inSub, path }) => {
      if (path[0] !== "Resources" && path[0] !== "Outputs" && path[0] !== "Globals") return undefined;
      // The validator checks which API an event names, and needs the name for that.
      if (path[3] === "Events" && /^(Rest)?ApiId$/.test(String(path.at(-1)))) return undefined;
      if (!checkName(name, path[0] === "Outputs" ? "F6101" : inSub ? "F1018" : "F1020", path)) return undefined;
      const key = JSON.stringify([name, attribute]);
      if (!attributes.has(key)) attributes.set(key, `Value${attributes.size}`);
      return { value: mapping({ "Fn::GetAtt": [PLACEHOLDER, attributes.get(key) as string] }) };
    }) as Mapping;

    const finished = rewriteEntries(rewritten, (section, name) => {
      if (name !== "Resources" || !isMapping(section)) return section;
      const kept = rewriteDependencies(section, (needed, id) =>
        checkName(needed, "E3005", ["Resources", id, "DependsOn"]) ? [] : undefined,
      );
      return attributes.size === 0 ? kept : withEntry(kept, PLACEHOLDER, mapping({ Type: "Custom::StandIn" }));
    });
    return { template: finished, findings };
  }

  #describe(name: string): Pick<RuleFinding, "message" | "hint"> {
    if (!this.#declared.has(name)) {
      const message = `'${name}' is not a parameter, a resource, or a name that SAM generates from this template`;
      return { message, hint: suggest(name, this.#declared) };
    }
    const condition = child(childMapping(this.written, "Resources").get(name), "Condition");
    return {
      message: `'${name}' is not created, since its condition ${condition} is false`,
      hint: `Put what needs it under the condition ${condition} too.`,
    };
  }
}

export const isAboutPlaceholder = ({ path }: RuleFinding): boolean => path[1] === PLACEHOLDER;

/** Whether CloudFormation surely resolves a reference at this path, with no name in scope but the template's own. */
function isResolved([section, id, key]: Path): boolean {
  if (String(id).startsWith("Fn::")) return false;
  return section === "Outputs" || (section === "Resources" && (key === "Properties" || key === "DependsOn"));
}
