import type { SourceKind } from "./names.js";
import type { Source } from "./source.js";

const SOURCES: Record<Exclude<SourceKind, "local">, () => Promise<{ source: Source }>> = {
  file: () => import("./file.js"),
  shipped: () => import("./shipped.js"),
  github: () => import("./github.js"),
  url: () => import("./url.js"),
  npm: () => import("./npm.js"),
};

export async function loadSource(kind: Exclude<SourceKind, "local">): Promise<Source> {
  return (await SOURCES[kind]()).source;
}
