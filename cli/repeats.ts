import type { Command } from 'commander';
import { InputError } from '../lib/system/errors.ts';

const REPEATABLE = ['comment'];

/** Commander keeps only the last value of a repeated flag. This makes it an error, on every subcommand. */
export function refuseRepeatedFlags(command: Command): void {
  for (const option of command.options) {
    if (option.variadic || REPEATABLE.includes(option.name())) continue;
    const values = new Set<unknown>();
    command.on(`option:${option.name()}`, (value: unknown) => {
      if (values.add(value).size > 1) throw new InputError(`${option.long}: was given twice. Give it once.`);
    });
  }
  command.commands.forEach(refuseRepeatedFlags);
}

/** For a value that can be given in several ways, such as an argument or a flag. */
export function onlyOne(name: string, ...values: (string | undefined)[]): string | undefined {
  const [value, other] = new Set(values.filter((given) => given !== undefined));
  if (other !== undefined) throw new InputError(`${name}: was given twice. Give it in one way.`);
  return value;
}
