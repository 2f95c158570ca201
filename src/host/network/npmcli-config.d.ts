declare module "@npmcli/config" {
  export default class Config {
    constructor(options: object);
    localPrefix: string;
    readonly cwd: string;
    readonly flat: Record<string, unknown>;
    load(): Promise<void>;
    loadLocalPrefix(): Promise<void>;
    parseField(value: unknown, key: string, isListItem?: boolean): unknown;
    setEnvs(): void;
    get(key: string, layer?: string): unknown;
  }
}

declare module "@npmcli/config/lib/definitions/index.js" {
  const npmOptions: {
    definitions: { registry: { default: string } };
    shorthands: object;
    flatten(layer: object, flat: object): object;
  };
  export default npmOptions;
}
