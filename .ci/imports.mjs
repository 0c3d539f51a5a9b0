// Fails if the modules of a crate import each other in a circle. A parent and its own children may.
//
// An import between two modules counts as one between their ancestors that are siblings, and a
// re-exported name counts for the module that defines it.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** @typedef {string[]} Path A module's or an item's path, from the crate's root. */
/** @typedef {{ path: Path, paths: Path[], names: Map<string, Path> }} Module */

/**
 * The paths in a `use` tree, each with the name that it binds.
 * @param {string} tree
 * @returns {{ path: Path, name: string }[]}
 */
function flatten(tree) {
  const leaves = [];
  /** @type {Path[]} */
  const prefixes = [[]];
  for (const [, text, mark] of `${tree},`.matchAll(/([^{},]*)([{},])/g)) {
    const [target, alias] = text.trim().split(/\s+as\s+/);
    const path = [...prefixes[0], ...target.split('::').filter((word) => word && word !== 'self')];
    if (mark === '{') prefixes.unshift(path);
    else if (target) leaves.push({ path, name: alias ?? path[path.length - 1] });
    if (mark === '}') prefixes.shift();
  }
  return leaves;
}

/**
 * @param {string} folder
 * @returns {Map<string, Module>}
 */
function readModules(folder) {
  const modules = new Map();
  for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!file.endsWith('.rs') || /(^main|tests)\.rs$/.test(file)) continue;
    const path = file.replace(/(^lib|\/mod)?\.rs$/, '').split('/').filter(Boolean);
    const code = readFileSync(join(folder, file), 'utf8')
      .replace(/^#\[cfg\(test\)\]\nmod \w+ \{[^]*/m, '')
      .replace(/^\s*\/\/.*/gm, '');
    const uses = [...code.matchAll(/\buse\s+([\w:{},*\s]+);/g)].flatMap((it) => flatten(it[1]));
    const inline = [...code.matchAll(/\b(?:crate|super)(?:::\w+)+/g)].map((it) => it[0].split('::'));
    const names = new Map(uses.map((use) => [use.name, use.path]));
    modules.set(path.join('::'), { path, names, paths: [...uses.map((use) => use.path), ...inline] });
  }
  return modules;
}

/**
 * The module that defines what `path` names, or nothing if that is in another crate.
 * @param {Map<string, Module>} modules
 * @param {Module} from
 * @param {Path} path
 * @returns {Module | undefined}
 */
function resolve(modules, from, path) {
  let at = from;
  for (const [index, word] of path.entries()) {
    const step = word === 'crate' ? [] : word === 'super' ? at.path.slice(0, -1) : [...at.path, word];
    const next = modules.get(step.join('::'));
    const imported = index > 0 && at.names.get(word);
    if (next) at = next;
    else if (imported) return resolve(modules, at, imported);
    else return index > 0 ? at : undefined;
  }
  return at;
}

/**
 * For each module, the siblings that it imports, with the first import that shows it.
 * @param {Map<string, Module>} modules
 */
function siblingImports(modules) {
  /** @type {Map<string, Map<string, string>>} */
  const edges = new Map();
  for (const from of modules.values()) {
    for (const path of from.paths) {
      const to = resolve(modules, from, path)?.path ?? [];
      const fork = from.path.findIndex((word, index) => word !== to[index]);
      if (fork < 0 || fork >= to.length) continue;
      const [source, target] = [from.path, to].map((it) => it.slice(0, fork + 1).join('::'));
      const targets = edges.get(source) ?? new Map();
      if (!targets.has(target)) targets.set(target, `${from.path.join('::')} uses ${path.join('::')}`);
      edges.set(source, targets);
    }
  }
  return edges;
}

/**
 * The imports that make up one shortest circle through `start`.
 * @param {Map<string, Map<string, string>>} edges
 * @param {string} start
 * @returns {string[] | undefined}
 */
function circleThrough(edges, start) {
  /** @type {Map<string, string[]>} */
  const reached = new Map([[start, []]]);
  for (const [module, trail] of reached) {
    for (const [target, proof] of edges.get(module) ?? []) {
      if (target === start) return [...trail, proof];
      if (!reached.has(target)) reached.set(target, [...trail, proof]);
    }
  }
  return undefined;
}

/** @type {Set<string>} */
const circles = new Set();
for (const crate of readdirSync('crates').filter((it) => existsSync(join('crates', it, 'src')))) {
  const edges = siblingImports(readModules(join('crates', crate, 'src')));
  for (const start of edges.keys()) {
    const circle = circleThrough(edges, start);
    if (circle) circles.add([`An import circle in ${crate}:`, ...circle.sort()].join('\n  '));
  }
}
console.log([...circles].join('\n') || 'No import circles.');
process.exitCode = circles.size > 0 ? 1 : 0;
