import { MASK } from "../documents/secret-mask.js";
import { childMapping, type Mapping } from "../documents/value.js";
import { deployedResources } from "../templates/deployed-resources.js";
import { referencesIn } from "../templates/references.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, readTemplateAndSecrets } from "./deployed.js";
import type { StackEvent } from "./model.js";
import { SecretFlow, shownId } from "./secret-flow.js";
import { noEchoNames, type Secrets } from "./secrets.js";

// CloudFormation's own words, which quote no property.
const OWN_REASON =
  /^(Resource (creation|update|deletion) cancelled|Embedded stack \S+ was not successfully \w+: The following resource\(s\) failed to \w+: \[[\w, ]*\]\. ?)$/;
const ERROR_CODE = /\b(HandlerErrorCode|Error Code|Status Code): \w+/g;

/** What a run knows of the values that an operation has. */
export interface SentValues {
  /** The template, if it is not yet the deployed one. */
  readonly template?: Mapping;
  /** The `NoEcho` parameters whose values it has, and can therefore mask. */
  readonly known: ReadonlySet<string>;
}

/** A service may quote a value that it refused. This withholds a reason that may have a secret which cannot be masked. */
export class EventSecrets {
  #deployed: Promise<Mapping | undefined> | undefined;
  #flow: SecretFlow | undefined;

  constructor(
    private readonly aws: Connection,
    /** Undefined for one that is being created. */
    private readonly stack: DeployedStack | undefined,
    private readonly secrets: Secrets,
    private readonly sent: SentValues = { known: new Set() },
  ) {}

  /** `isEarlier` is for an event that has to do with the values from before, as those of a rollback do. */
  async screen(event: StackEvent, isEarlier = false): Promise<StackEvent> {
    const { reason, status, isStack, within, logicalId, physicalId } = event;
    const template = this.sent.template ?? (await this.#readDeployed());
    this.#flow ??= template && new SecretFlow({ template, children: new Map() });
    const mayQuote = reason !== undefined && !isStack && status.endsWith("_FAILED") && !OWN_REASON.test(reason);
    const flow = within.length === 0 ? this.#flow : undefined;
    return {
      ...event,
      reason: mayQuote
        ? await this.screenReason(reason, within[0] ?? logicalId, isEarlier)
        : reason && this.secrets.mask(reason),
      physicalId: isStack ? physicalId : physicalId && shownId(physicalId, logicalId, flow, this.secrets),
    };
  }

  async screenReason(reason: string, logicalId: string, isEarlier = false): Promise<string> {
    const unknown = (await this.#secretsOf(logicalId)).filter(
      (name) => (isEarlier || !this.sent.known.has(name)) && !this.secrets.isQuotedIn(reason, name),
    );
    if (unknown.length === 0) return this.secrets.mask(reason);
    const codes = reason.match(ERROR_CODE)?.map((code) => `${code}, `) ?? [];
    const flags = unknown.map((name) => `--param ${name}=…`).join(" ");
    return `(${codes.join("")}withheld, as it may quote a NoEcho value; pass ${flags} to kombustion events, or see the AWS console)`;
  }

  async #secretsOf(logicalId: string): Promise<string[]> {
    const templates = [this.sent.template, await this.#readDeployed()].filter((one) => one !== undefined);
    const masked = [...(this.stack?.parameters ?? [])].flatMap(([name, value]) => (value === MASK ? [name] : []));
    const all = new Set([...masked, ...templates.flatMap(noEchoNames)]);
    if (all.size === 0) return [];
    const definitions = templates.flatMap((one) => deployedResources(one).get(logicalId) ?? []);
    // One that a transform made, or whose template cannot be read, may have any of them.
    if (definitions.length === 0) return [...all];
    const globals = templates.map((one) => childMapping(one, "Globals"));
    return [...new Set(referencesIn([...definitions, ...globals]).values())].filter((name) => all.has(name));
  }

  #readDeployed(): Promise<Mapping | undefined> {
    this.#deployed ??= this.stack
      ? readTemplateAndSecrets(this.aws, this.stack, this.secrets)
      : Promise.resolve(undefined);
    return this.#deployed;
  }
}
