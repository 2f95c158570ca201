import { asIntrinsic } from "../../documents/intrinsics.js";
import {
  type Container,
  child,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  type Path,
  type Value,
} from "../../documents/value.js";
import { isNoValue, type StaticText } from "../../templates/static-text.js";

/** A template as CloudFormation will have it once it has evaluated its conditions and filled in known values. */
export class ResolvedTemplate {
  readonly template: Mapping;
  /** Where each entry came from. Taking a branch or dropping an item changes the paths of what is left. */
  readonly #origins = new Map<Container, Map<Key, Path>>();

  /** `conditions` has an answer for each condition that is defined. */
  constructor(
    private readonly written: Mapping,
    private readonly conditions: ReadonlyMap<Value | undefined, boolean>,
    private readonly text: StaticText,
  ) {
    this.template = new Map(
      Array.from(written, ([name, section]): [string, Value] => {
        if (name === "Globals") return [name, this.#resolve(section, [name], false)[0]];
        const isConditional = (name === "Resources" || name === "Outputs") && isMapping(section);
        return [name, isConditional ? this.#section(name, section) : section];
      }),
    );
  }

  /** The path in the written template for a path in the resolved one. */
  writtenPath(path: Path): Path {
    let value: Value | undefined = this.template;
    let written: Path = [];
    for (const part of path) {
      const key: Key = Array.isArray(value) ? Number(part) : part;
      written = (isContainer(value) && this.#origins.get(value)?.get(key)) || [...written, part];
      value = child(value, key);
    }
    return written;
  }

  /** SAM runs before conditions are evaluated, so it still sees a key whose value becomes AWS::NoValue. */
  #isReadBySam([section, id = ""]: Path, container: Container): boolean {
    const type = child(child(this.written.get(String(section)), id), "Type");
    return isMapping(container) && (section === "Globals" || String(type).startsWith("AWS::Serverless::"));
  }

  #section(name: string, entries: Mapping): Mapping {
    const kept: Mapping = new Map();
    for (const [id, entry] of entries) {
      const holds = this.conditions.get(child(entry, "Condition"));
      if (holds === false) continue;
      const [resolved] = this.#resolve(entry, [name, id], false);
      if (holds && isMapping(resolved)) resolved.delete("Condition");
      kept.set(id, resolved);
    }
    return kept;
  }

  /** Inside a function whose result is not known, only branches are chosen: its arguments keep their form. */
  #resolve(value: Value, path: Path, isArgument: boolean): [value: Value, origin: Path] {
    if (!isContainer(value)) return [value, path];
    const [name, argument] = asIntrinsic(value) ?? [];
    if (name === "Fn::If" && Array.isArray(argument) && argument.length === 3 && this.conditions.has(argument[0])) {
      const at = this.conditions.get(argument[0]) ? 1 : 2;
      return this.#resolve(argument[at] as Value, [...path, name, at], isArgument);
    }
    const origins = new Map<Key, Path>();
    const copy: Container = Array.isArray(value) ? [] : new Map();
    for (const [key, item] of value.entries()) {
      const [resolved, origin] = this.#resolve(item, [...path, key], isArgument || name !== undefined);
      if (isNoValue(resolved) && !isArgument && name === undefined && !this.#isReadBySam(path, value)) continue;
      origins.set(Array.isArray(copy) ? copy.length : key, origin);
      if (Array.isArray(copy)) copy.push(resolved);
      else copy.set(String(key), resolved);
    }
    this.#origins.set(copy, origins);
    return [name === undefined || isArgument ? copy : (this.text.evaluate(copy) ?? copy), path];
  }
}
