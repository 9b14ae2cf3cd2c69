/**
 * Imports a peer. A package name resolves from the file that imports it, so this one has to be here.
 *
 * @param {string} name
 */
export const load = (name) => import(name);
