export const NAME = { type: "string", minLength: 1 } as const;
export const NAMES = { type: "array", items: NAME } as const;
