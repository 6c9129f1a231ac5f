export const WEIGHTS: Record<string, number> = {};
