import type { Parameter } from "../../plugin-api/functions.js";
import type { CoreFunction } from "../frame.js";

export type CoreFunctions = Record<string, CoreFunction>;

export const required = (name: string, type: string): Parameter => ({ name, type });
export const optional = (name: string, type: string): Parameter => ({ name, type, kind: "optional" });
export const repeated = (name: string, type: string): Parameter => ({ name, type, kind: "repeated" });
export const requiredRepeated = (name: string, type: string): Parameter => ({ name, type, kind: "required_repeated" });
