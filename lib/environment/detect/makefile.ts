import type { RepoFiles } from './files.ts';

export const MAKEFILE = /(^|\/)(GNUm|M|m)akefile$/;

interface Rule {
  needs: string[];
  recipe: string[];
}

/** A Makefile's rules, with its plain variables filled in. */
export function makeRules(files: RepoFiles, folder: string): Map<string, Rule> {
  const source = files.text(folder, 'GNUmakefile', 'Makefile', 'makefile').replace(/\\\n\s*/g, ' ');
  const assigned = [...source.matchAll(/^(?:export +)?(\w+) *[:?]?= *(.*)$/gm)].reverse();
  const values = new Map([['MAKE', 'make'], ...assigned.map(([, name, value]) => [name, value] as const)]);
  const once = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (whole, name) => values.get(name) ?? whole).slice(0, 10_000);
  const fill = (line: string): string => once(once(line)).replaceAll('$$', '$');

  const rules = new Map<string, Rule>();
  for (const [, targets = '', needs = '', body = ''] of source.matchAll(
    /^([\w./-][\w./ -]*)::?(?!=)([^\n#]*).*((?:\n(?:\t.*|#.*|(?=\n)))*)/gm,
  )) {
    const recipe = body
      .split('\n')
      .flatMap((line) => (line[0] === '\t' ? fill(line.replace(/^[\s@+-]+/, '')) : []));
    for (const target of targets.trim().split(/ +/)) {
      const known = rules.get(target) ?? { needs: [], recipe: [] };
      rules.set(target, {
        needs: [...known.needs, ...fill(needs).split(/\s+/)],
        recipe: [...known.recipe, ...recipe],
      });
    }
  }
  return rules;
}

/** The commands that `make` runs for the targets, in order. */
export function makeCommands(files: RepoFiles, folder: string, targets: string[]): string[] {
  const rules = makeRules(files, folder);
  const fallback = [...rules.keys()].filter((name) => !name.startsWith('.')).slice(0, 1);
  const commandsOf = (target: string): string[] => {
    const rule = rules.get(target);
    rules.delete(target);
    return rule ? [...rule.needs.flatMap(commandsOf), ...rule.recipe] : [];
  };
  return (targets.length > 0 ? targets : fallback).flatMap(commandsOf);
}
