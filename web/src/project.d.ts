/** What the site takes from the rest of the repository when it is built. `plugins/project.js` makes it. */
declare module "virtual:project" {
  /** The version of the npm package. */
  export const version: string;
  /** Every compute shader under `examples/`, by its path there. */
  export const examples: { path: string; source: string }[];
  /** Every collective that WGSL can call. */
  export const collectives: { name: string; signatures: string[]; summary: string }[];
  /** The strategies that have a row in the manual. */
  export const strategies: string[];
}

declare module "*?raw" {
  const text: string;
  export default text;
}
