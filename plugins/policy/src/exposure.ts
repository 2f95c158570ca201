/** Whether something lets everyone in. */
export type Exposure = "closed" | "unknown" | "open";

/** For alternatives, of which any may let someone in. */
export function widest(exposures: Exposure[]): Exposure {
  return exposures.includes("open") ? "open" : exposures.includes("unknown") ? "unknown" : "closed";
}

/** For requirements, of which any may keep someone out. */
export function narrowest(exposures: Exposure[]): Exposure {
  return exposures.includes("closed") ? "closed" : exposures.includes("unknown") ? "unknown" : "open";
}
